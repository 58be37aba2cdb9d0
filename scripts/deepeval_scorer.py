#!/usr/bin/env python3
"""Serve one of DeepEval's metrics to prompttune as a command scorer.

    pip install deepeval ollama
    --scorer 'command:python3 scripts/deepeval_scorer.py ExactMatch'
    --scorer 'command:python3 scripts/deepeval_scorer.py PatternMatch pattern=[0-9]+'
    --scorer 'command:python3 scripts/deepeval_scorer.py GEval --model llama3.2 "criteria=Is it polite?"'

A metric that needs a model gets one from Ollama, and DeepEval's telemetry is off.
"""

import argparse
import inspect
import json
import os
import sys
import typing
from typing import Any, TextIO
from urllib.parse import urlsplit

os.environ.setdefault("DEEPEVAL_TELEMETRY_OPT_OUT", "1")
os.environ.setdefault("DEEPEVAL_FILE_SYSTEM", "READ_ONLY")

Case = dict[str, str]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("metric", help="a class of deepeval.metrics, such as GEval")
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="NAME=VALUE",
        help="arguments of the class; JSON where it takes no text",
    )
    parser.add_argument("--model", help="Ollama model, for a metric that needs one")
    parser.add_argument(
        "--host",
        default=os.environ.get("OLLAMA_HOST") or "127.0.0.1",
        help="Ollama's address (default $OLLAMA_HOST)",
    )
    return parser.parse_intermixed_args()


def ollama_url(host: str) -> str:
    if "://" in host:
        return host
    return f"http://{host}" if urlsplit(f"//{host}").port else f"http://{host}:11434"


def read_setting(text: str, parameter: inspect.Parameter) -> Any:
    """Return text itself for a parameter that takes text, and else its JSON value."""
    if parameter.annotation is str or set(typing.get_args(parameter.annotation)) == {
        str,
        type(None),
    }:
        return text
    try:
        return json.loads(text)
    except ValueError:
        sys.exit(f"{parameter.name} must be JSON, not {text!r}")


def build_metric(args: argparse.Namespace) -> Any:
    from deepeval import metrics
    from deepeval.models import OllamaModel

    kind = getattr(metrics, args.metric + "Metric", getattr(metrics, args.metric, None))
    if not (inspect.isclass(kind) and issubclass(kind, metrics.BaseMetric)):
        sys.exit(f"deepeval.metrics has no single-turn metric {args.metric}")
    parameters = inspect.signature(kind).parameters
    defaults = {"name": args.metric, "async_mode": False}
    settings: dict[str, Any] = {k: v for k, v in defaults.items() if k in parameters}
    for setting in args.settings:
        name, _, text = setting.partition("=")
        if name not in parameters:
            sys.exit(f"{args.metric} takes {', '.join(parameters)}; not {name}")
        settings[name] = read_setting(text, parameters[name])
    if args.model and "model" in parameters:
        settings["model"] = OllamaModel(
            model=args.model,
            base_url=ollama_url(args.host),
            generation_kwargs={"num_predict": 1024, "num_ctx": 4096},
        )
    elif "model" in parameters:  # DeepEval would fall back on a cloud service
        sys.exit(f"{args.metric} needs a model: name one of Ollama's with --model")
    return kind(**settings)


def score(metric: Any, case: Case) -> dict[str, Any]:
    from deepeval.metrics import GEval
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    if not case["output"].strip():
        return {"score": 0, "feedback": "The answer is empty."}
    if isinstance(metric, GEval):
        shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
        if case.get("reference"):
            shown.append(SingleTurnParams.EXPECTED_OUTPUT)
        metric.evaluation_params = shown
    test_case = LLMTestCase(
        input=case["input"],
        actual_output=case["output"],
        expected_output=case.get("reference"),
        context=[case["input"]],
        retrieval_context=[case["input"]],
    )
    try:
        value = metric.measure(test_case, _show_indicator=False)
    except ValueError as error:  # the model's reply could not be read
        return {"unscored": True, "feedback": str(error)}
    if not 0 <= value <= 1:
        return {"unscored": True, "feedback": f"The score {value} is off the scale."}
    return {"score": value, "feedback": metric.reason or ""}


def claim_stdout() -> TextIO:
    """Return standard output, and send whatever else is printed to standard error."""
    results = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return results


def main() -> None:
    args = parse_arguments()
    results = claim_stdout()
    try:
        metric = build_metric(args)
    except ImportError as error:
        sys.exit(f"{error}; run: {sys.executable} -m pip install deepeval ollama")
    except (TypeError, ValueError) as error:
        sys.exit(f"cannot set up {args.metric}: {error}")
    for line in sys.stdin.buffer:
        try:
            result = score(metric, json.loads(line))
        except Exception as error:  # noqa: BLE001 - prompttune reports it, and ends the run
            result = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(result), file=results, flush=True)


if __name__ == "__main__":
    main()
