"""Tunes a cell with prompttune."""

import shlex
import sys
from pathlib import Path

from . import sets, two_step
from .job import Job, Result


def run(job: Job) -> Result:
    flags = []
    if job.cell.table == "program":
        flags = ["--program", shlex.join([sys.executable, str(Path(two_step.__file__))])]
        for name, text in two_step.START.items():
            (job.folder / name).write_text(text + "\n", encoding="utf-8")
            flags += ["--prompt-file", name]
    elif job.cell.table == "tools":
        flags = ["--tools", "tools.json"]
    elif job.cell.table == "text" and (job.folder / "start.txt").exists():
        flags = ["--prompt", (job.folder / "start.txt").read_text(encoding="utf-8").strip()]
    elif job.cell.table == "teacher":
        flags = ["--classes", ",".join(sets.unlabel(job.train))]
    classic = job.cell.variant == "classic"  # it holds no rows out, so its versions are scored afterwards
    result = job.tune(job.train.name, *flags, *([] if classic else ["--test", job.test.name]))
    start, best = result["baseline"], result["best"]
    if classic:
        start, best = (
            job.command("eval", f"bench@{version}", job.test.name, "--as-is", *job.host_flags())["results"][0]
            for version in (1, result["version"])
        )
    usage = result["steps"][-1]["usage"]
    return {
        "metric": result["metric"],
        "rows": best["rows"],
        "start": start["score"],
        "score": best["score"],
        "verdict": result["verdict"],
        "calls": usage["calls"] + usage.get("cached", 0),
        "kept": [step["move"] for step in result["steps"][1:] if step["kept"]],
        "teacher": result.get("teacher", {}).get("score"),
        "no_model": result.get("no_model", {}) if not classic else {},
    }
