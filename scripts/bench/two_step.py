"""The program that the benchmark tunes: it lists a text's facts, and then decides from those alone."""

import json
import os
import sys
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

START = {"facts.txt": "List the facts, in one short sentence.", "decide.txt": "Answer yes or no for this case."}
REPLY_TOKENS = {"facts.txt": 48, "decide.txt": 8}


def answer(texts: dict[str, str], text: str, chat: Callable[[dict[str, Any]], str]) -> dict[str, tuple[str, str]]:
    """Returns what each step was asked and answered, in order."""
    steps = {}
    for name, tokens in REPLY_TOKENS.items():
        messages = [{"role": "system", "content": texts[name].strip()}, {"role": "user", "content": text}]
        options = {"temperature": 0, "num_predict": tokens, "num_ctx": 4096}
        steps[name] = text, chat({"model": "granite3.3:2b", "messages": messages, "options": options, "stream": False})
        text = steps[name][1]
    return steps


def decision(reply: str) -> str:
    """Returns a reply's first word."""
    return (reply.split() or [""])[0].strip(".,:*").lower()


def main() -> None:
    host = os.environ["OLLAMA_HOST"]

    def chat(request: dict[str, Any]) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{host}/api/chat", json.dumps(request).encode()) as reply:
            return str(json.load(reply)["message"]["content"])

    texts = {name: Path(name).read_text(encoding="utf-8") for name in START}
    print(decision(answer(texts, sys.stdin.read().strip(), chat)["decide.txt"][1]))


if __name__ == "__main__":
    main()
