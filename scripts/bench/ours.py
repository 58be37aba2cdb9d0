"""Runs the prompttune command through the proxy."""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import BenchError
from .cells import EMBED_MODEL, Outcome
from .cost import Cost, total
from .job import Job
from .proxy import CHAT, listen

NAME = "bench"
METHOD_FLAGS = {
    "start": ["--max-iterations", "1", "--model-only"],
    "default": [],
    "model-only": ["--model-only"],
    "plain": ["--plain"],
    "text": ["--plain", "--shots", "0"],
    "classic": ["--classic"],
}


@dataclass(frozen=True)
class Program:
    path: Path
    commit: str


@dataclass(frozen=True)
class Folder:
    """A cell's copy of the rows, with an empty catalog and so an empty reply cache."""

    program: Program
    job: Job
    path: Path

    def command(self, *args: str) -> Any:
        command = [str(self.program.path), *args, "--json", "--catalog", "prompts.db"]
        done = subprocess.run(command, cwd=self.path, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != 0:
            last = "\n".join(done.stderr.splitlines()[-5:])
            raise BenchError(f"prompttune {shlex.join(args)} ended with {done.returncode}:\n{last}")
        return json.loads(done.stdout)

    def model_flags(self) -> list[str]:
        flags = ["--model", self.job.key.model, "--host", self.job.server.url, "--concurrency", "1"]
        metric = self.job.data.metric
        return flags + (["--scorer", "token-f1"] if metric == "token_f1" else ["--metric", metric])

    def tune(self, method: str, flags: str) -> Any:
        # --classic tunes on every row that it is given, so it is not given the test rows.
        held_out = [] if method == "classic" else ["--test", "test.csv"]
        settings = ["--name", NAME, "--seed", str(self.job.key.seed), *METHOD_FLAGS[method], *shlex.split(flags)]
        if self.job.data.start:
            settings += ["--prompt", self.job.data.start]
        if method == "default" and self.job.data.column in ("actual_class", "labels"):
            settings += ["--embed-model", EMBED_MODEL]
        return self.command("tune", "train.csv", *held_out, *self.model_flags(), *settings)

    def test(self, version: int) -> tuple[Any, Cost]:
        """Scores a version on the test rows. The proxy replays what tune has already asked."""
        marks = len(self.job.proxy.calls), len(self.job.proxy.embeds)
        report = self.command("eval", f"{NAME}@{version}", "test.csv", "--no-cache", *self.model_flags())
        return report["results"][0], self.job.proxy.since(*marks)


@contextmanager
def _folder(program: Program, job: Job) -> Iterator[Folder]:
    with TemporaryDirectory(prefix="prompttune-bench-") as path:
        job.data.write(Path(path))
        yield Folder(program, job, Path(path))


def starting_request(program: Program, job: Job) -> dict[str, Any]:
    """Returns the first request that tune makes. It is refused, so it costs nothing."""
    requests = []

    def refuse_chat(path: str, body: bytes | None) -> tuple[int, bytes]:
        if path != CHAT or body is None:
            return job.proxy.handle(path, body)
        requests.append(json.loads(body))
        return 400, b'{"error": "the benchmark only wanted to see this request"}'

    with listen(refuse_chat) as server, _folder(program, replace(job, server=server)) as folder:
        try:
            folder.tune("start", flags="")
        except BenchError:
            if not requests:
                raise
    request: dict[str, Any] = requests[0]
    return request


def run(program: Program, job: Job, start: dict[str, Any]) -> Outcome:
    proxy = job.proxy
    with _folder(program, job) as folder:
        first, started = len(proxy.calls), time.monotonic() - proxy.waited
        result = folder.tune(job.key.method, job.key.flags)
        own_seconds = time.monotonic() - proxy.waited - started
        calls = proxy.calls[first:]
        embeds = [call for after, call in proxy.embeds if after == first]  # later ones are of test rows
        if len(calls) != result["usage"]["calls"]:
            raise BenchError(f"prompttune reports {result['usage']['calls']} calls, but the proxy saw {len(calls)}")
        kept = [step for step in result["steps"] if step["kept"]]
        test = cache(folder.test)
        best, testing = test(result["version"])
        return Outcome(
            score=best["score"],
            tuning=total(calls[: result["steps"][-1]["usage"]["calls"]], embeds),
            testing=testing,
            own_seconds=round(own_seconds, 3),
            points=job.points(
                [(step["move"], step["usage"]["calls"]) for step in kept],
                lambda i: test(kept[i]["version"])[0]["score"],
                first,
            ),
            start=start["messages"][0]["content"],
            version=program.commit,
            calibration_error=best["metrics"].get("calibration_error"),
            no_model=result.get("no_model", {}) if result["scored_on"] == "test" else {},
            chat_share=1 - sum(s["rows"] for s in best.get("stages", []) if s["name"] == "fitted") / best["rows"],
        )
