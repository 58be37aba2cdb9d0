"""GEPA on the same texts, rows, requests and models, until it has made as many calls as prompttune did."""

import copy
import json
import random
import shlex
from collections.abc import Callable
from statistics import fmean
from typing import Any

import gepa
from gepa.core.adapter import EvaluationBatch

from . import sets, two_step
from .job import Job, Result
from .proxy import CHAT
from .sets import Row

Texts = dict[str, str]
Steps = dict[str, tuple[str, str]]
"""What each text that bears on a row was asked and answered."""
Answer = Callable[[Texts, Row], tuple[str, Steps]]

PROPOSAL_TOKENS = 512


def run(job: Job, ours: Result) -> Result:
    """Needs prompttune's run in the same job, whose first request shows how the starting prompt is sent."""
    first = job.proxy.chats[0]
    start, answer = two_steps(job) if job.cell.table == "program" else one_request(job, first)
    rows = sets.read(job.train)
    random.Random(1).shuffle(rows)
    flags, before = shlex.split(job.cell.flags), len(job.proxy.chats)
    mutator = flags[flags.index("--mutator-model") + 1] if "--mutator-model" in flags else job.cell.model

    def reflect(request: Any) -> str:
        messages = [{"role": "user", "content": request}] if isinstance(request, str) else request
        seed = len(job.proxy.chats) - before
        options = first["options"] | {"temperature": 0.7, "num_predict": PROPOSAL_TOKENS, "seed": seed}
        reply = job.server.ask(CHAT, {"model": mutator, "messages": messages, "options": options, "stream": False})
        return str(reply["message"]["content"])

    settings: dict[str, Any] = {
        "trainset": rows[len(rows) // 2 :],
        "valset": rows[: len(rows) // 2],
        "adapter": Adapter(answer),
        "reflection_lm": reflect,
        "stop_callbacks": lambda _: len(job.proxy.chats) - before >= ours["calls"],
        "seed": 1,
    }
    best: Any = gepa.optimize(start, **settings).best_candidate
    calls = len(job.proxy.chats) - before
    return {"score": fmean(Adapter(answer).evaluate(sets.read(job.test), best).scores), "calls": calls}


class Adapter:
    propose_new_texts = None

    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    def evaluate(self, batch: list[Row], candidate: Texts, capture_traces: bool = False) -> Any:
        given, steps = zip(*(self.answer(candidate, row) for row in batch), strict=True)
        scores = [
            float(got.strip().lower() == row.answer.strip().lower()) for got, row in zip(given, batch, strict=True)
        ]
        return EvaluationBatch(list(given), scores, list(zip(batch, steps, strict=True)))

    def make_reflective_dataset(self, candidate: Texts, batch: Any, names: list[str]) -> dict[str, list[Texts]]:
        def records(name: str) -> list[Texts]:
            return [
                {
                    "Inputs": steps[name][0],
                    "Generated Outputs": steps[name][1],
                    "Feedback": "The result is correct." if score else f"Wrong. The correct result is: {row.answer}",
                }
                for (row, steps), score in zip(batch.trajectories, batch.scores, strict=True)
            ]

        return {name: records(name) for name in names}


def one_request(job: Job, first: dict[str, Any]) -> tuple[Texts, Answer]:
    """The texts are the system message and each tool's description."""
    system = first["messages"][0]["content"] if first["messages"][0]["role"] == "system" else ""
    start = {"system": system} | {t["function"]["name"]: t["function"]["description"] for t in first.get("tools") or []}

    def answer(texts: Texts, row: Row) -> tuple[str, Steps]:
        request = copy.deepcopy(first)
        messages = [{"role": "system", "content": texts["system"]}, {"role": "user", "content": row.text}]
        request["messages"] = [message for message in messages if message["content"]]
        for tool in request.get("tools") or []:
            tool["function"]["description"] = texts[tool["function"]["name"]]
        status, body = job.server.send(CHAT, json.dumps(request, separators=(",", ":")).encode())
        parts = [json.loads(line)["message"] for line in body.splitlines()] if status == 200 else []
        got = "".join(sets.called(part) if "tools" in request else part["content"] for part in parts)
        if request.get("format"):  # a label under a schema is a JSON string
            got = got.strip().strip('"')
        return got, dict.fromkeys(texts, (row.text, got))

    return start, answer


def two_steps(job: Job) -> tuple[Texts, Answer]:
    def answer(texts: Texts, row: Row) -> tuple[str, Steps]:
        steps = two_step.answer(texts, row.text, lambda request: job.server.ask(CHAT, request)["message"]["content"])
        return two_step.decision(steps["decide.txt"][1]), steps

    return dict(two_step.START), answer
