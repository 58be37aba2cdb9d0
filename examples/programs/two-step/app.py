"""Answers a text in two steps: it lists the facts, and then decides. It knows nothing of prompttune.

It needs the package openai, which reads OPENAI_BASE_URL and OPENAI_API_KEY. MODEL names the model.
"""

import os
import sys
from pathlib import Path

from openai import OpenAI

HERE = Path(__file__).parent
MODEL = os.environ.get("MODEL", "smollm2:360m")


def ask(client: OpenAI, prompt_file: str, text: str) -> str:
    stream = client.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": (HERE / prompt_file).read_text(encoding="utf-8")},
            {"role": "user", "content": text},
        ],
        temperature=0,
        max_tokens=160,
        stream=True,
    )
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


def main() -> None:
    client = OpenAI()
    text = sys.stdin.read()
    facts = ask(client, "facts.txt", text)
    print(ask(client, "decide.txt", f"Text: {text}\n\nFacts: {facts}"))


if __name__ == "__main__":
    main()
