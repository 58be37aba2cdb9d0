"""Answer with a prompt from `prompttune export REF --format request`.

    python3 answer.py tickets.json content="I was charged twice"

It needs only Python 3.10, and an Ollama at $OLLAMA_HOST.
"""

import copy
import json
import math
import os
import re
import sys
import unicodedata
import urllib.request
from collections import Counter
from itertools import pairwise
from typing import Any

Json = dict[str, Any]
UNSPACED = re.compile(r"(CJK|HIRAGANA|(HALFWIDTH )?KATAKANA|IDEOGRAPHIC|THAI|LAO|KHMER|MYANMAR) ")


def answer(export: Json, values: dict[str, str]) -> Json:
    """Return what `prompttune run --json` does. An unusable reply is a ValueError."""
    how = export["answer"]
    replies = [chat(fill(request, export, values)) for request in export["requests"]]
    texts = [reply["message"]["content"].split("</think>")[-1].strip() for reply in replies]
    joined = "\n".join(values[name] for name in sorted(export["inputs"]))
    whole = {"reply": texts[0]} if "answer_field" in how else {}
    return read(how, replies, texts, joined) | whole


def read(how: Json, replies: list[Json], texts: list[str], joined: str) -> Json:
    """Return the answer that the replies hold."""
    if "answer_field" in how:
        found = first_json(texts[0], "{")
        for name in how["answer_field"].split("."):
            found = found[name]
        texts = [found if isinstance(found, str) else json.dumps(found)]
    if "calibration" in how:
        chosen, confidence = decide(how["calibration"], replies[0], joined)
        return {"label": how["calibration"]["classes"][chosen]["name"], "confidence": confidence}
    if how.get("multilabel"):
        named = first_json(texts[0], "[")
        return {"labels": [name for name in how["labels"] if name in named], "confidence": None}
    if "labels" in how:
        return {"label": read_label(how, texts[0]), "confidence": None}
    if how.get("per_field"):
        fields = {}
        for name, reply, text in zip(how["fields"], replies, texts):
            presence = how.get("presence", {}).get(name)
            absent = presence is not None and decide(presence, reply, joined)[0] == 0
            fields[name] = accept(how, name, None if absent else json.loads(text), joined)
        return {"fields": fields}
    if "fields" in how:
        found = first_json(texts[0], "{")
        return {"fields": {name: accept(how, name, found.get(name), joined) for name in how["fields"]}}
    if replies[0].get("done_reason") == "length" or not texts[0]:
        raise ValueError("the reply is empty or cut off")
    if overlap(texts[0], joined) < how.get("min_overlap", 0):
        return {"text": joined}
    return {"text": texts[0]}


def fill(request: Json, export: Json, values: dict[str, str]) -> Json:
    """Put each value in its marker's place, in one pass, with control tokens defused."""
    control = re.compile(export["control_tokens"], re.ASCII)
    safe = {
        marker: control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", values[name])
        for name, marker in export["inputs"].items()
    }
    request = copy.deepcopy(request)
    for message in request["messages"]:
        message["content"] = re.sub("|".join(map(re.escape, safe)), lambda m: safe[m[0]], message["content"])
    return request


def chat(request: Json) -> Json:
    host = os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
    url = (host if "://" in host else f"http://{host}") + "/api/chat"
    post = urllib.request.Request(url, json.dumps(request).encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(post, timeout=300) as response:
        reply: Json = json.load(response)
    return reply


def first_json(text: str, opening: str) -> Any:
    return json.JSONDecoder().raw_decode(text, text.index(opening))[0]


def read_label(how: Json, text: str) -> str:
    names = {name.lower(): name for name in how["labels"]}
    if "positive" in how:
        names = {"yes" if name == how["positive"] else "no": name for name in how["labels"]} | names
    whole = json.loads(text) if re.fullmatch(r'".*"', text) else text.strip(" *_`[]").rstrip(" *_`].!")
    marks = re.findall(r"(?i)\[(yes|no)\]", text)
    stands_alone = re.search(r"(?:^|[.!?,]\s+|(?i:answer is|answer:)\s+)\**\[(?i:yes|no)\](?! [a-z])", text)
    for parts in [whole], marks if stands_alone else []:  # "not [YES]" is no yes
        found: set[str] = {names[part.lower()] for part in parts if part.lower() in names}
        if len(found) == 1:
            return found.pop()
    raise ValueError(f"the reply names no single label: {text!r}")


def accept(how: Json, name: str, value: Any, text: str) -> Any:
    """Return a field's value, which the schema has given its type. Dates keep the model's spelling."""
    is_list = how.get("types", {}).get(name, "").startswith("[")
    items = [item for item in map(tidy, (value or []) if is_list else [value]) if item is not None]
    if name in how.get("verbatim", []):
        items = standing_in(text, items)
    for key in how.get("verbatim_keys", {}).get(name, []):
        found = [next(iter(standing_in(text, [item[key]] if tidy(item.get(key)) else [])), None) for item in items]
        items = [item | {key: v} for item, v in zip(items, found) if v or not is_list or not tidy(item.get(key))]
    return items if is_list else next(iter(items), None)


def standing_in(text: str, items: list[Any]) -> list[str]:
    """Keep each item at most as often as the text has it, in any case and spacing, but not inside a word."""
    kept, taken = [], set()
    for item in map(str, items):
        pattern = r"\s*".join(map(re.escape, "".join(item.split())))
        found = re.finditer(f"(?=({pattern}))", text, re.IGNORECASE)
        places = [m.span(1) for m in found if not any(within_word(text, at) for at in m.span(1))]
        if free := [place for place in places if place not in taken]:
            taken.add(free[0])
            alike = any(lower(text[start:end]).split() == lower(item).split() for start, end in places)
            kept.append(item if alike else text[free[0][0] : free[0][1]])
    return kept


def within_word(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
    spaced = all(kind_of(char) == "w" and not unicodedata.name(char, "").startswith("HANGUL") for char in pair)
    return pair.isdecimal() or (pair.isalpha() and spaced)


def tidy(value: Any) -> Any:
    value = value.strip() if isinstance(value, str) else value
    return None if value in ("", [], {}) else value


def decide(calibration: Json, reply: Json, text: str) -> tuple[int, float]:
    """Return the index of the chosen class, and its probability."""
    features = {"tokens": token_features(reply, calibration["tokens"]), "words": word_features(text)}
    classes = calibration["classes"]
    logits = [
        c["bias"] + sum(x * c.get(kind, {}).get(name, 0) for kind in features for name, x in features[kind].items())
        for c in classes
    ]
    chosen = max(range(len(classes)), key=lambda i: logits[i] + classes[i].get("shift", 0))
    return chosen, 1 / sum(math.exp(logit - logits[chosen]) for logit in logits)


def token_features(reply: Json, count: int) -> dict[str, float]:
    """Return each likely token's largest lead over the least likely one at its place."""
    leads: dict[str, float] = {}
    for place in reply.get("logprobs", [])[:count]:
        floor = max(-40, min(top["logprob"] for top in place["top_logprobs"]))
        for top in place["top_logprobs"]:
            name = lower(top["token"].strip())
            leads[name] = max(leads.get(name, 0), top["logprob"] - floor)
    if not leads:
        raise ValueError("the reply has no log probabilities")
    return leads


def word_features(text: str) -> dict[str, float]:
    """Return the words, pairs of words and runs of four characters, as a unit vector."""
    words = split(text)
    found = {*words, *map(" ".join, pairwise(words))}
    found |= {"#" + f" {word} "[i : i + 4] for word in words for i in range(len(word) - 1)}
    return {name: 1 / math.sqrt(len(found)) for name in found}


def overlap(a: str, b: str) -> float:
    left, right = Counter(split(a)), Counter(split(b))
    return 2 * (left & right).total() / max(1, left.total() + right.total())


def split(text: str) -> list[str]:
    kinds = "".join(map(kind_of, text))
    return [lower(text[word.start() : word.end()]) for word in re.finditer("um*|w[wm]*", kinds)]


def kind_of(char: str) -> str:
    """Return m for a mark, u for a letter of a script without spaces, w for any other letter or digit."""
    category = unicodedata.category(char)[0]
    if category in "LN":
        return "u" if UNSPACED.match(unicodedata.name(char, "")) else "w"
    return "m" if category == "M" else " "


def lower(text: str) -> str:
    return "".join(char.lower()[0] for char in text)  # letter by letter, as Go does


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        print(json.dumps(answer(json.load(file), dict(arg.split("=", 1) for arg in sys.argv[2:]))))
