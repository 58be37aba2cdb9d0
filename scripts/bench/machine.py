"""The hardware, and how much of it other processes use while the model works."""

import contextlib
import platform
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from .proxy import Stopwatch


def hardware() -> str:
    """Describes this machine's processor, memory and system."""
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {psutil.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"


def stopwatch(url: str) -> Stopwatch:
    """Measures all CPU use but that of the Ollama at url, if it runs on this machine."""
    server = _listener(url)

    def start() -> Callable[[], float | None]:
        if server is None:
            return lambda: None
        before = _others(server)
        return lambda: _others(server) - before

    return start


def _listener(url: str) -> Any:
    address = urlsplit(url)
    if address.hostname not in ("127.0.0.1", "localhost", "::1"):
        return None
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(psutil.Error):
            if "ollama" in (process.info["name"] or "").lower() and any(
                socket.status == psutil.CONN_LISTEN and socket.laddr.port == address.port
                for socket in process.net_connections()
            ):
                return process
    return None


def _others(server: Any) -> float:
    """Returns the CPU seconds of all but the server, its runners, and the runners that it has ended."""
    times = psutil.cpu_times()
    used = sum(getattr(times, kind, 0.0) for kind in ("user", "nice", "system", "irq", "softirq", "steal"))
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            own = process.cpu_times()
            used -= own.user + own.system + own.children_user + own.children_system
    return float(used)
