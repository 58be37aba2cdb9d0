"""What the two peers share: the model, the starting prompt, the rows and the accounts."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from .cells import Outcome
from .cost import Cost
from .job import Job
from .proxy import CHAT
from .scoring import test_score
from .sets import Row

VALIDATION_ROWS = 50
PROPOSAL_TOKENS = 512

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Step:
    """A candidate that was the best on the validation rows when it was scored."""

    calls: int
    answer: Callable[[Row], str]


class Peer:
    """A peer's view of a cell. start is a request of prompttune's starting prompt."""

    def __init__(self, job: Job, start: dict[str, Any]) -> None:
        self.job = job
        self.learn, self.validation = job.data.split(VALIDATION_ROWS, job.key.seed)
        self.instruction: str = start["messages"][0]["content"]
        self._start = start
        self._first = len(job.proxy.calls)
        self._samples = 0
        self._steps: list[Step] = []
        self._best = -1.0

    def answer(self, messages: Messages) -> str:
        """Asks as the starting prompt does, with its schema and options."""
        status, body = self.job.server.send(CHAT, json.dumps(self._start | {"messages": messages}).encode())
        return str(json.loads(body)["message"]["content"]) if status == 200 else ""

    def write(self, messages: Messages, temperature: float, schema: dict[str, Any] | None = None) -> str:
        """Asks for a reply of another shape. Samples differ, and are the same when a cell is run again."""
        options = self._start["options"] | {"temperature": temperature, "num_predict": PROPOSAL_TOKENS}
        if temperature > 0:
            self._samples += 1
            options["seed"] = self.job.key.seed * 1_000_000 + self._samples
        request = self._start | {"messages": messages, "options": options, "format": schema, "truncate": True}
        return str(self.job.server.ask(CHAT, request)["message"]["content"])

    def validated(self, score: float, answer: Callable[[Row], str]) -> None:
        """Notes a candidate's score on the validation rows. Both peers keep the first of the highest."""
        if score > self._best:
            self._best = score
            self._steps.append(Step(len(self.job.proxy.calls) - self._first, answer))

    def run(self, search: Callable[["Peer"], None], version: str) -> Outcome:
        """Runs the peer's search, then scores its best candidate on the test rows."""
        proxy, data = self.job.proxy, self.job.data
        started = time.monotonic() - proxy.waited
        search(self)
        own_seconds = time.monotonic() - proxy.waited - started
        tuning = proxy.since(self._first)

        @cache
        def test(step: int) -> tuple[float, Cost]:
            mark = len(proxy.calls)
            return test_score(data, [self._steps[step].answer(row) for row in data.test]), proxy.since(mark)

        score, testing = test(len(self._steps) - 1)
        steps = [("candidate" if i else "baseline", step.calls) for i, step in enumerate(self._steps)]
        points = self.job.points(steps, lambda i: test(i)[0], self._first)
        return Outcome(score, tuning, testing, round(own_seconds, 3), points, self.instruction, version)
