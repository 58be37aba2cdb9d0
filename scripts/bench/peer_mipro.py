# mypy: allow-subclassing-any
"""DSPy's MIPROv2, with a schema on every request and an empty cache in memory."""

import contextlib
import io
import json
import logging
import math
from typing import Any, Literal

import dspy
from dspy.adapters.json_adapter import _get_structured_outputs_response_format
from dspy.lm15 import Message, Response, Usage
from dspy.utils.callback import BaseCallback
from dspy.utils.exceptions import AdapterParseError

from .peer import Peer
from .scoring import row_score
from .sets import Row, Set


class SchemaAdapter(dspy.JSONAdapter):
    """Sends the reply's schema, which DSPy withholds from models that it does not know."""

    def _prepare_response_format(self, lm: Any, lm_kwargs: dict[str, Any], signature: Any) -> None:
        lm_kwargs["response_format"] = _get_structured_outputs_response_format(signature)


class Engine:
    """Takes DSPy's requests to the proxy, with the options that every method gets."""

    def __init__(self, peer: Peer) -> None:
        self._write = peer.write

    def __deepcopy__(self, memo: object) -> "Engine":
        return self

    def complete(self, request: Any) -> Any:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": message.role, "content": message.text} for message in request.messages]
        text = self._write(messages, request.config.temperature, request.config.response_format["schema"])
        return Response(None, request.model, Message.assistant(text), "stop", Usage())


class Watcher(BaseCallback):
    """Tells the peer of each program that was scored on the validation rows."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._program: Any = None

    def on_evaluate_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._program = inputs["program"].deepcopy()

    def on_evaluate_end(self, call_id: str, outputs: Any, exception: Exception | None = None) -> None:
        program, data = self._program, self._peer.job.data
        if outputs is not None:
            self._peer.validated(outputs.score, lambda row: predict(data, program, row))


def output_types(data: Set) -> dict[str, Any]:
    if data.fields:
        return dict.fromkeys(data.fields, str | None)
    return {"label": Literal[tuple(data.labels)]} if data.labels else {"answer": str}


def example(data: Set, row: Row) -> Any:
    wanted = json.loads(row.answer) if data.fields else dict.fromkeys(output_types(data), row.answer)
    return dspy.Example(text=row.content, **wanted).with_inputs("text")


def answer_of(data: Set, result: Any) -> str:
    """Writes a prediction's or an example's outputs as the set's answer column would."""
    values = {name: result.get(name) for name in output_types(data)}
    return json.dumps(values) if data.fields else str(*values.values())


def predict(data: Set, program: Any, row: Row) -> str:
    try:
        return answer_of(data, program(text=row.content))
    except AdapterParseError:
        return ""


def search(peer: Peer) -> None:
    data, key = peer.job.data, peer.job.key
    logging.getLogger("dspy").setLevel(logging.CRITICAL)
    dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=True)
    model = dspy.LM(key.model, engine=Engine(peer), temperature=0.0, num_retries=0)
    dspy.configure(lm=model, adapter=SchemaAdapter(), callbacks=[Watcher(peer)], max_errors=math.inf)

    def metric(wanted: Any, got: Any, trace: Any = None) -> float:
        score = row_score(data, Row(wanted.text, answer_of(data, wanted)), answer_of(data, got))
        return score if trace is None else float(score == 1)  # only a right answer becomes an example

    outputs = {name: (kind, dspy.OutputField()) for name, kind in output_types(data).items()}
    signature = dspy.Signature({"text": (str, dspy.InputField()), **outputs}, peer.instruction)
    # The starting program and each trial cost one pass over the validation rows.
    trials = max(1, math.ceil(key.budget / len(peer.validation)) - 1)
    optimizer = dspy.MIPROv2(metric, auto=None, num_candidates=max(3, trials // 2), num_threads=1, seed=key.seed)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        optimizer.compile(
            dspy.Predict(signature),
            trainset=[example(data, row) for row in peer.learn],
            valset=[example(data, row) for row in peer.validation],
            num_trials=trials,
            minibatch=False,
        )
