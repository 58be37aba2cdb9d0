"""Scores the peers' answers by the rules that prompttune applies to its own."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from .sets import Row, Set


def row_score(data: Set, row: Row, answer: str) -> float:
    """Scores a label, a JSON object of fields or a free text, from 0 to 1."""
    if data.column == "actual_class":
        return float(answer == row.answer)
    if data.column == "expected":
        return fields_right(data.fields, row.answer, answer)
    return token_f1(row.answer, answer)


def test_score(data: Set, answers: Sequence[str]) -> float:
    """Gives the set's metric for answers to its test rows."""
    if data.metric == "macro_f1":
        return macro_f1([row.answer for row in data.test], answers)
    return fmean(row_score(data, row, answer) for row, answer in zip(data.test, answers, strict=True))


def macro_f1(wanted: Sequence[str], answers: Sequence[str]) -> float:
    right = Counter(want for want, answer in zip(wanted, answers, strict=True) if want == answer)
    return fmean(2 * right[label] / (wanted.count(label) + answers.count(label)) for label in set(wanted))


def fields_right(fields: Sequence[str], wanted: str, answer: str) -> float:
    try:
        got = json.loads(answer)
    except ValueError:
        return 0.0
    if not isinstance(got, dict):
        return 0.0
    want = json.loads(wanted)
    return fmean(_folded(got.get(field)) == _folded(want.get(field)) for field in fields)


def _folded(value: object) -> str:
    text = "" if value is None else str(value).strip().casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def token_f1(reference: str, answer: str) -> float:
    """Gives SQuAD's F1, which ignores case, punctuation and articles."""
    want, got = (
        Counter(word for word in re.sub(r"[^\w\s]|_", "", text.lower()).split() if word not in ("a", "an", "the"))
        for text in (reference, answer)
    )
    shared = (want & got).total()
    return 2 * shared / (want.total() + got.total()) if shared else 0.0
