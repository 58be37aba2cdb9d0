"""One cell's files, and the prompttune command that works on them."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import BenchError
from .cells import Cell
from .proxy import Proxy
from .server import Server

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    cell: Cell
    program: Path
    folder: Path
    train: Path
    test: Path
    proxy: Proxy
    server: Server
    """The proxy's address. Upstream is Ollama's own, for work that is timed."""
    upstream: Server

    def command(self, *args: str) -> Any:
        """Runs prompttune in the cell's folder, and returns its JSON. Its progress goes to the terminal."""
        command = [str(self.program), *args, "--json", "--catalog", "prompts.db"]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        if done.returncode != 0:
            raise BenchError(f"prompttune {shlex.join(args)} ended with {done.returncode}")
        return json.loads(done.stdout)

    def tune(self, data: str, *flags: str) -> Any:
        usual = ["--name", "bench", "--model", self.cell.model, "--seed", "1", *self.host_flags()]
        return self.command("tune", data, *usual, *shlex.split(self.cell.flags), *flags)

    def host_flags(self) -> list[str]:
        return ["--host", self.server.url, "--concurrency", "1", "--timeout", "15m"]
