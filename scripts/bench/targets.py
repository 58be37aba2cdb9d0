"""The project's targets, and how the saved cells stand against each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .board import Board, best, has_untested_step_before_passing, mean, search_seconds, seconds_to_pass
from .cells import PEER_CALLS, PEERS, TITLES, Cell

MODEL = "smollm2:360m"
LARGER_MODEL = "smollm2:1.7b"
FOUR = ("sms-spam", "review-sentiment", "banking77-8", "snips-intents")
SKEWED = "sms-spam.rare-spam"
KNOWN = (*FOUR, "banking77-full", "snips-restaurant", "disfl-qa")
TIME_TO_PASS = 1 / 5


@dataclass(frozen=True)
class Figure:
    """A measurement so far, and what it lacks to be whole."""

    value: float | None
    lacks: Sequence[str] = ()
    note: str = ""


@dataclass(frozen=True)
class Target:
    measure: str
    unit: str
    """score, points (a difference of scores) or ratio."""
    bound: float
    figure: Figure
    at_most: bool = False

    @property
    def reached(self) -> bool:
        if self.figure.value is None:
            return False
        value = round(self.figure.value, 9)
        return value <= self.bound if self.at_most else value >= self.bound

    @property
    def status(self) -> str:
        if self.figure.value is None:
            return "not yet measured"
        if self.figure.lacks:
            return f"not yet measured; {'ahead' if self.reached else '**behind**'} so far"
        return "met" if self.reached else "**missed**"


def over(names: Sequence[str], value: Callable[[str], float | None]) -> Figure:
    """Averages a value over sets."""
    values = {name: value(name) for name in names}
    return Figure(mean(values.values()), [name for name in names if values[name] is None])


def minus(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else a - b


def score(board: Board, names: Sequence[str], method: str) -> Figure:
    figure = over(names, lambda name: board.score(name, method))
    seeds = min((len(runs) for name in names if (runs := board.runs(name, method))), default=3)
    return replace(figure, note=f"{seeds} of 3 seeds" if method == "default" and seeds < 3 else "")


def margin(board: Board, method: str) -> Figure:
    """Gives the lead over each set's best peer. It is whole once both peers have had as many calls."""

    def lead(name: str) -> float | None:
        peer = best(board.peers(name))
        return minus(board.score(name, method), peer.outcome.score if peer else None)

    def matched(name: str, peer: str) -> bool:
        calls = max(cell.outcome.tuning.calls for cell in board.runs(name, method))
        return any(max(c.key.budget, c.outcome.tuning.calls) >= calls for c in board.runs(name, peer))

    figure = over(FOUR, lead)
    compared = [name for name in FOUR if name not in figure.lacks]
    short = {peer: [name for name in compared if not matched(name, peer)] for peer in PEERS}
    lacks = [f"{TITLES[peer]} with as many calls on {', '.join(names)}" for peer, names in short.items() if names]
    return replace(figure, lacks=[*figure.lacks, *lacks])


def time_ratio(
    board: Board,
    methods: Sequence[str],
    ours: Callable[[Cell, Cell], float | None],
    theirs: Callable[[Cell], float | None],
) -> Figure:
    """Divides our total time by that of each set's best peer among methods, on equal idle machines."""
    our_total, their_total, lacks = 0.0, 0.0, []
    for name in FOUR:
        peers = timed_peers(board, name, methods)
        peer = best(peers)
        runs = [c for c in board.runs(name, "default") if peer and c.conditions.setup == peer.conditions.setup]
        our_time = mean(ours(cell, peer) for cell in runs) if peer else None
        their_time = theirs(peer) if peer else None
        if our_time is None or not their_time:
            lacks.append(name)
            continue
        our_total, their_total = our_total + our_time, their_total + their_time
        lacks += [f"{TITLES[m]} on {name}" for m in methods if all(cell.key.method != m for cell in peers)]
    return Figure(our_total / their_total if their_total else None, lacks)


def timed_peers(board: Board, name: str, methods: Sequence[str]) -> list[Cell]:
    """Returns GEPA's cells at its usual budget, and MIPROv2's at the least that it has had."""
    budgets = {"gepa": PEER_CALLS, "mipro": min((c.key.budget for c in board.runs(name, "mipro")), default=0)}
    return [
        cell for cell in board.peers(name) if cell.key.method in methods and cell.key.budget == budgets[cell.key.method]
    ]


def time_to_pass(board: Board) -> Figure:
    figure = time_ratio(
        board,
        PEERS,
        lambda cell, peer: seconds_to_pass(cell, peer.outcome.score),
        lambda peer: peer.outcome.tuning.idle_seconds,
    )
    untested = any(
        has_untested_step_before_passing(cell, peer.outcome.score)
        for name in FOUR
        if (peer := best(timed_peers(board, name, PEERS)))
        for cell in board.runs(name, "default")
    )
    if not untested or figure.value is None:
        return figure
    lacks = [] if figure.value <= TIME_TO_PASS else ["`--curve`"]
    return Figure(figure.value, [*figure.lacks, *lacks], "at most: earlier steps were not tested")


def calibration_error(board: Board) -> Figure:
    errors = {name: mean(c.outcome.calibration_error for c in board.runs(name, "default")) for name in FOUR}
    worst = max((error for error in errors.values() if error is not None), default=None)
    return Figure(worst, [name for name in FOUR if not board.runs(name, "default")])


def gain(board: Board, names: Sequence[str], after: tuple[str, str], before: str) -> Figure:
    """Gives what a method with flags gains over another, on those sets that have both."""
    figure = over(names, lambda name: minus(board.score(name, *after), board.score(name, before)))
    return Figure(figure.value, note=", ".join(name for name in names if name not in figure.lacks))


def targets(cells: Sequence[Cell]) -> list[Target]:
    board = Board(cells, MODEL)
    every = sorted({cell.key.set for cell in cells})
    others = sorted({c.key.set for c in cells if c.metric == "accuracy" and c.key.set.partition(".")[0] not in KNOWN})
    search = time_ratio(board, ["gepa"], lambda cell, _: search_seconds(cell), search_seconds)
    row = time_ratio(board, ["mipro"], lambda cell, _: cell.row_seconds, lambda peer: peer.row_seconds)
    larger = gain(Board(cells, LARGER_MODEL), every, ("default", ""), "start")
    mutator = gain(board, every, ("default", f"--mutator-model {LARGER_MODEL}"), "default")
    return [
        Target("Mean accuracy on the four sets", "score", 0.91, score(board, FOUR, "default")),
        Target("... above the best peer", "points", 0.25, margin(board, "default")),
        Target("... with `--blend`", "score", 0.94, score(board, FOUR, "blend")),
        Target("... with `--plain`, above the best peer", "points", 0.05, margin(board, "plain")),
        Target("banking77-full, accuracy", "score", 0.60, score(board, ["banking77-full"], "default")),
        Target("... with `--blend`", "score", 0.73, score(board, ["banking77-full"], "blend")),
        Target("sms-spam at 1 spam in 10, macro-F1", "score", 0.85, score(board, [SKEWED], "default")),
        Target("snips-restaurant, field accuracy", "score", 0.78, score(board, ["snips-restaurant"], "default")),
        Target("disfl-qa, token F1", "score", 0.83, score(board, ["disfl-qa"], "default")),
        Target("Calibration error, worst of the four sets", "score", 0.08, calibration_error(board), at_most=True),
        Target("Time to pass the best peer, over its own", "ratio", TIME_TO_PASS, time_to_pass(board), at_most=True),
        Target("The whole search's time, over GEPA's", "ratio", 1, search, at_most=True),
        Target("Time per row, over tuned MIPROv2's", "ratio", 1 / 3, row, at_most=True),
        Target("Gain over the start on other sets", "points", 0.25, gain(board, others, ("default", ""), "start")),
        Target(f"Gain over the start on {LARGER_MODEL}", "points", 0.05, larger),
        Target(f"Gain from {LARGER_MODEL} as the mutator", "points", -0.02, mutator),
    ]
