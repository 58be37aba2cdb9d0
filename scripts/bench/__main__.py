"""Runs cells of the benchmark, and writes the tables of docs/benchmarks.md from the saved results."""

import argparse
import fnmatch
import importlib
import json
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from . import BenchError, ours, report, sets, traffic
from .cells import CELLS, Cell
from .job import Job
from .proxy import Proxy, listen
from .server import Server

ROOT = Path(__file__).resolve().parents[2]
PEERS = {
    "gepa": ("peer_gepa", "run"),
    "scikit-learn": ("peer_labels", "regression"),
    "setfit": ("peer_labels", "setfit"),
    "speed": ("peer_labels", "speed"),
}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench/run", description=__doc__)
    add = parser.add_argument
    add("cells", nargs="*", metavar="CELL", help="names or patterns, such as 'text-*'; with none, lists the cells")
    add("--peers", nargs="+", choices=PEERS, default=[], help="also run these; speed needs an idle machine")
    add("--data", type=Path, default=ROOT.parent / "shared/data", metavar="DIR", help="default: ../shared/data")
    add("--host", default="http://127.0.0.1:11434", help="Ollama's address")
    add("--program", type=Path, metavar="FILE", help="the prompttune to run; default: one built from this checkout")
    add("--out", type=Path, default=ROOT / "docs", metavar="DIR", help="for the results and the page; default: docs")
    add("--store", type=Path, default=ROOT / ".tools/bench/replies.db", metavar="FILE", help="the stored replies")
    return parser.parse_args()


def run_cell(args: argparse.Namespace, cell: Cell, program: Path) -> None:
    """Saves each method's result as it comes. A peer's stays until it is run again."""
    path, upstream = args.out / "benchmarks" / f"{cell.name}.json", Server(args.host.rstrip("/"))
    saved = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as name, closing(Proxy(upstream, args.store)) as proxy, listen(proxy.handle) as server:
        job = Job(cell, program, Path(name), *sets.cut(args.data, cell, Path(name)), proxy, server, upstream)
        for method in ("prompttune", *args.peers):
            if method in PEERS:
                module, function = PEERS[method]
                peer = getattr(importlib.import_module(f".{module}", __package__), function)
                saved[method] = peer(job, saved["prompttune"])
            else:
                saved[method] = traffic.run(job) if cell.table == "traffic" else ours.run(job)
            path.write_text(json.dumps(saved, indent=1) + "\n", encoding="utf-8")
            print(cell.name, method, saved[method], flush=True)


def main() -> None:
    args = parse_args()
    cells = [cell for pattern in args.cells for cell in CELLS if fnmatch.fnmatch(cell.name, pattern)]
    if args.cells and not cells:
        raise BenchError("no cell has such a name; run this with no arguments to list them")
    if not cells:
        print(*(cell.name for cell in CELLS), sep="\n")
    with TemporaryDirectory() as folder:
        program = (args.program or Path(folder, "prompttune")).resolve()
        if cells and not args.program:
            subprocess.run(["go", "build", "-o", str(program), "./cmd/prompttune"], cwd=ROOT, check=True)
        for cell in cells:
            run_cell(args, cell, program)
    report.write(args.out / "benchmarks", args.out / "benchmarks.md")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("bench: stopped; the replies are stored, so the same command goes on from here", file=sys.stderr)
        sys.exit(130)
