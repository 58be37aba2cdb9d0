"""Writes each table of the page between its marks. A cell with no result has no row, and no column is empty."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .cells import CELLS, Cell

Saved = dict[str, Any]
Column = Callable[[Cell, Saved], object]
CLASSIFIERS = ("words and embeddings", "tagger alone")


def ours(key: str) -> Column:
    return lambda _, saved: saved["prompttune"].get(key)


def peer(name: str, key: str = "score") -> Column:
    return lambda _, saved: saved.get(name, {}).get(key)


def classifier(_: Cell, saved: Saved) -> object:
    scores = saved["prompttune"]["no_model"]
    return next((scores[name] for name in CLASSIFIERS if name in scores), None)


def models(cell: Cell, _: Saved) -> str:
    return ", ".join([cell.model, *re.findall(r"--mutator-model (\S+)", cell.flags)])


ROWS: dict[str, Column] = {
    "Rows to tune, test": lambda cell, saved: f"{cell.train or 'all'}, {saved['prompttune']['rows']}"
}
SEARCH = {"Start": ours("start"), "prompttune": ours("score"), "Verdict": ours("verdict"), "Calls": ours("calls")}
GEPA = {"GEPA": peer("gepa"), "Its calls": peer("gepa", "calls")}
METRIC: dict[str, Column] = {"Metric": lambda _, saved: f"`{saved['prompttune']['metric']}`"}
TABLES: dict[str, dict[str, Column]] = {
    "labels": {"Model": models}
    | METRIC
    | {"Start": ours("start"), "prompttune": ours("score"), "Calls": ours("calls"), "Its classifier alone": classifier}
    | {"scikit-learn": peer("scikit-learn"), "SetFit": peer("setfit")},
    "text": {"Model, mutator": models} | ROWS | SEARCH | GEPA,
    "program": ROWS | SEARCH | GEPA,
    "tools": METRIC | ROWS | SEARCH | GEPA,
    "grades": METRIC | ROWS | SEARCH,
    "traffic": {
        "Requests": ours("rows"),
        "Answered locally": ours("local"),
        "Wrong among those": ours("wrong"),
        "Calls": ours("calls"),
    },
    "teacher": ROWS | {"Teacher": ours("teacher"), "Student": ours("score"), "Calls": ours("calls")},
}


def shown(heading: str, value: object) -> str:
    if value is None:
        return "not run"
    if isinstance(value, int | float) and heading not in ("Calls", "Its calls", "Requests", "Rows a second"):
        return f"{value:.3f}".removeprefix("0")
    return f"{value:,.0f}" if isinstance(value, int | float) else str(value)


def table(rows: list[dict[str, object]]) -> str:
    headings = [heading for heading in (rows or [{}])[0] if any(row[heading] is not None for row in rows)]
    lines = [headings, ["---"] * len(headings), *([shown(h, row[h]) for h in headings] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else ""


def write(results: Path, page: Path) -> None:
    tables: dict[str, list[dict[str, object]]] = {name: [] for name in (*TABLES, "speed")}
    for cell in CELLS:
        if (path := results / f"{cell.name}.json").exists():
            saved, name = json.loads(path.read_text(encoding="utf-8")), cell.set
            name += ", `--classic`" if cell.variant == "classic" else ""
            tables[cell.table].append(
                {"Set": name} | {h: column(cell, saved) for h, column in TABLES[cell.table].items()}
            )
            for method, timed in saved.get("speed", {}).items():
                tables["speed"].append(
                    {"Set": name, "Method": method, "Accuracy": timed["score"], "Rows a second": timed["rows_a_second"]}
                )
    text = (
        page.read_text(encoding="utf-8")
        if page.exists()
        else "".join(f"<!-- {name} -->\n<!-- end -->\n\n" for name in tables)
    )
    text = re.sub(r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: m[1] + table(tables[m[2]]) + m[3], text)
    page.write_text(text, encoding="utf-8")
