"""Looks up saved cells, and says how two of them compare."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from .cells import PEERS, Cell


def mean(values: Iterable[float | None]) -> float | None:
    """Averages the values that were measured."""
    measured = [value for value in values if value is not None]
    return fmean(measured) if measured else None


@dataclass(frozen=True)
class Board:
    """The cells of one model."""

    cells: Sequence[Cell]
    model: str

    def runs(self, name: str, method: str, flags: str = "") -> list[Cell]:
        """Returns a method's cells on a set, of any seed and budget."""
        wanted = (self.model, name, method, flags)
        return [c for c in self.cells if (c.key.model, c.key.set, c.key.method, c.key.flags) == wanted]

    def score(self, name: str, method: str, flags: str = "") -> float | None:
        return mean(cell.outcome.score for cell in self.runs(name, method, flags))

    def peers(self, name: str) -> list[Cell]:
        return [cell for method in PEERS for cell in self.runs(name, method)]


def best(cells: Iterable[Cell]) -> Cell | None:
    return max(cells, key=lambda cell: cell.outcome.score, default=None)


def seconds_to_pass(cell: Cell, score: float) -> float | None:
    """Returns the model time until a tested step beats score: infinite if none does, None if not idle."""
    for point in cell.outcome.points:
        if point.score is not None and point.score > score:
            return point.cost.idle_seconds
    return math.inf


def has_untested_step_before_passing(cell: Cell, score: float) -> bool:
    """Reports whether the search may have beaten score sooner than is known."""
    for point in cell.outcome.points[1:]:
        if point.score is None or point.score > score:
            return point.score is None
    return False


def search_seconds(cell: Cell) -> float | None:
    """Returns a search's time in the model and outside it, on an idle machine."""
    seconds = cell.outcome.tuning.idle_seconds
    return None if seconds is None else seconds + cell.outcome.own_seconds
