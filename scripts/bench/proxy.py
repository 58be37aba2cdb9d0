"""The one place where every method's calls are counted. It stores each reply, so that none is paid for twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from . import BenchError
from .server import Server

CHAT, EMBED = "/api/chat", "/api/embed"
METADATA = ("/api/version", "/api/tags", "/api/show", "/api/ps")


class Proxy:
    """Passes requests to an Ollama one at a time, or replays them from a file."""

    def __init__(self, upstream: Server, store: Path) -> None:
        self.chats: list[dict[str, Any]] = []
        """Every chat request so far, replayed or not."""
        self._upstream, self._turn = upstream, threading.Lock()
        self._digests: dict[str, str] = {}
        store.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(store, timeout=30, isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, body BLOB NOT NULL)")

    def close(self) -> None:
        self._db.close()

    def handle(self, path: str, body: bytes | None) -> tuple[int, bytes]:
        try:
            if path in METADATA:
                return self._upstream.send(path, body)
            if path not in (CHAT, EMBED) or body is None:
                raise BenchError(f"the proxy cannot count a request to {path}")
            with self._turn:
                request = json.loads(body)
                status, reply = self._reply(path, request, body)
                if path == CHAT:
                    self.chats.append(request)
                return status, reply
        except BenchError as error:
            return 502, json.dumps({"error": str(error)}).encode()

    def _reply(self, path: str, request: dict[str, Any], body: bytes) -> tuple[int, bytes]:
        model = request["model"]
        if model not in self._digests:
            self._digests[model] = self._upstream.digest(model)
        key = hashlib.sha256(json.dumps([self._digests[model], request]).encode()).hexdigest()
        if stored := self._db.execute("SELECT body FROM replies WHERE key = ?", (key,)).fetchone():
            return 200, stored[0]
        status, reply = self._upstream.send(path, body)
        if status == 200 and "error" not in json.loads(reply.splitlines()[-1]):
            self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, reply))
        return status, reply


@contextmanager
def listen(handle: Callable[[str, bytes | None], tuple[int, bytes]]) -> Iterator[Server]:
    """Serves handle(path, body) on a free local port. A GET has no body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(None)

        def do_POST(self) -> None:
            self.answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))

        def answer(self, request: bytes | None) -> None:
            status, body = handle(self.path, request)
            try:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
            except ConnectionError:
                pass  # the client was stopped; its reply is in the store

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield Server(f"http://127.0.0.1:{http.server_port}")
        finally:
            http.shutdown()
