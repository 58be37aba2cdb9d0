"""Cuts two more benchmark sets from NLTK's corpora qc and subjectivity."""

import argparse
import random
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from . import BenchError
from .sets import Row, Set

QUESTION_TYPES = {
    "ABBR": "abbreviation",
    "DESC": "description",
    "ENTY": "entity",
    "HUM": "human",
    "LOC": "location",
    "NUM": "number",
}


def lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text(encoding="ascii", errors="replace").splitlines()]
    except OSError as error:
        raise BenchError(f"cannot read {path}: {error}") from error


def questions(corpora: Path) -> list[Row]:
    parts = (line.partition(" ") for name in ("train.txt", "test.txt") for line in lines(corpora / "qc" / name))
    return [Row(text, QUESTION_TYPES[kind.partition(":")[0]]) for kind, _, text in parts]


def sentences(corpora: Path) -> list[Row]:
    files = {"objective": "plot.tok.gt9.5000", "subjective": "quote.tok.gt9.5000"}
    return [Row(text, label) for label, name in files.items() for text in lines(corpora / "subjectivity" / name)]


def cut(name: str, rows: Iterable[Row], train: int = 200, test: int = 300) -> Set:
    """Draws distinct ASCII texts of up to 60 words, from each label in turn."""
    usable = (row for row in rows if row.content.isascii() and len(row.content.split()) <= 60)
    distinct = list({tuple(re.findall(r"\w+", row.content.lower())): row for row in usable}.values())
    random.Random(1).shuffle(distinct)
    labels = sorted({row.answer for row in distinct})
    turns = zip(*([row for row in distinct if row.answer == label] for label in labels), strict=False)
    drawn = [row for turn in turns for row in turn]
    if len(drawn) < train + test:
        raise BenchError(f"{name} has {len(drawn)} rows once its labels are even, and needs {train + test}")
    return Set(name, "actual_class", "accuracy", drawn[:train], drawn[train : train + test])


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m bench.nltk_sets", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder nltk_data/corpora, with both unpacked")
    parser.add_argument("out", type=Path, help="the folder to give the benchmark as --data")
    args = parser.parse_args()
    for data in (cut("trec-questions", questions(args.corpora)), cut("subjectivity", sentences(args.corpora))):
        (args.out / data.name).mkdir(parents=True, exist_ok=True)
        data.write(args.out / data.name)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
