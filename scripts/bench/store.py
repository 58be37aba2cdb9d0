"""Replies on disk, so that the model answers each distinct request once."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .cost import Call

SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY,
    status INTEGER NOT NULL,
    body BLOB NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    reply_tokens INTEGER NOT NULL,
    seconds REAL NOT NULL,
    other_cpu REAL,
    setup TEXT NOT NULL
)"""


@dataclass(frozen=True)
class Reply:
    """A server's HTTP reply and what it cost."""

    status: int
    body: bytes
    call: Call


def request_key(digest: str, request: dict[str, Any]) -> str:
    """Names a request to the model with this digest, by all that decides its reply."""
    deciding = {name: value for name, value in request.items() if name != "keep_alive"}
    # The order of a schema's keys is the order of the reply's fields, so it is not sorted.
    deciding["format"] = json.dumps(request.get("format"))
    return hashlib.sha256(json.dumps([digest, deciding], sort_keys=True).encode()).hexdigest()


class Store:
    """A SQLite file of replies. Each is committed as it arrives."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute(SCHEMA)

    def get(self, key: str, setup: str) -> Reply | None:
        """Returns a stored reply. One from other hardware or threads does not count as idle."""
        row = self._db.execute(
            "SELECT status, body, prompt_tokens, reply_tokens, seconds,"
            " CASE WHEN setup = ? THEN other_cpu END FROM replies WHERE key = ?",
            (setup, key),
        ).fetchone()
        if row is None:
            return None
        status, body, prompt_tokens, reply_tokens, seconds, other_cpu = row
        return Reply(status, body, Call(prompt_tokens, reply_tokens, seconds, other_cpu, True))

    def put(self, key: str, setup: str, reply: Reply) -> None:
        call = reply.call
        cost = (call.prompt_tokens, call.reply_tokens, call.seconds, call.other_cpu)
        self._db.execute(
            "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, reply.status, reply.body, *cost, setup),
        )

    def close(self) -> None:
        self._db.close()
