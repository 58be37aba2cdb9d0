"""A small client for Ollama's HTTP API."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any

from . import BenchError

TIMEOUT_SECONDS = 900
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # ignores HTTP_PROXY


@dataclass(frozen=True)
class Server:
    """An Ollama server, or the proxy in front of one."""

    url: str

    def send(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """Posts body, or gets the path if there is none. Returns the status and the reply."""
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "application/json"})
        try:
            with DIRECT.open(request, timeout=TIMEOUT_SECONDS) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read()
        except OSError as error:
            raise BenchError(f"no answer from Ollama at {self.url} ({error}); start it or pass --host") from error

    def ask(self, path: str, request: dict[str, Any] | None = None) -> Any:
        """Sends JSON and returns JSON. A refusal is an error."""
        status, body = self.send(path, None if request is None else json.dumps(request).encode())
        if status != 200:
            raise BenchError(f"Ollama answered {path} with {status}: {body.decode(errors='replace').strip()}")
        return json.loads(body)

    def digest(self, model: str) -> str:
        for listed in self.ask("/api/tags")["models"]:
            if listed["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                return str(listed["digest"])
        raise BenchError(f"the server at {self.url} has no model {model}; run: ollama pull {model}")
