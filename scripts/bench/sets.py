"""The data: a folder for each set, with a train and a test file, in CSV or in chat JSON Lines."""

import csv
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import BenchError
from .cells import Cell


@dataclass(frozen=True)
class Row:
    text: str
    answer: str
    """The last column, or the name of the tool that is called."""


def cut(data: Path, cell: Cell, folder: Path) -> tuple[Path, Path]:
    """Copies a cell's files to a folder, and returns its training and test files there."""
    source = data / cell.set
    if not source.is_dir():
        raise BenchError(f"there is no folder {source}; pass --data")
    for name in ("start.txt", "tools.json"):
        if (source / name).exists():
            shutil.copy(source / name, folder)
    suffix = ".csv" if (source / "train.csv").exists() else ".jsonl"
    train, test = folder / f"train{suffix}", folder / f"test{suffix}"
    for path, rows in ((train, cell.train), (test, cell.test)):
        with (
            (source / path.name).open(newline="", encoding="utf-8") as old,
            path.open("w", newline="", encoding="utf-8") as new,
        ):
            if suffix == ".csv":
                header, *records = csv.reader(old)
                csv.writer(new).writerows([header, *records[:rows]])
            else:
                new.writelines(old.readlines()[:rows])
    return train, test


def read(path: Path) -> list[Row]:
    """Reads a file whose rows have one input."""
    with path.open(newline="", encoding="utf-8") as file:
        if path.suffix == ".csv":
            return [Row(text, answer) for text, answer in list(csv.reader(file))[1:]]
        chats = [json.loads(line)["messages"] for line in file]
    return [Row(chat[-2]["content"], called(chat[-1])) for chat in chats]


def unlabel(path: Path) -> list[str]:
    """Takes the labels out of a file, and returns their names."""
    rows = read(path)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["content"], *([row.text] for row in rows)])
    return sorted({row.answer for row in rows})


def called(message: dict[str, list[dict[str, dict[str, str]]]]) -> str:
    """Names the tools that a message calls."""
    return ", ".join(call["function"]["name"] for call in message.get("tool_calls") or [])
