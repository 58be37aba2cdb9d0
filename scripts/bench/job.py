"""What a method is given to run one cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .cells import Key, Point
from .cost import total
from .proxy import Proxy
from .server import Server
from .sets import Set


@dataclass(frozen=True)
class Job:
    key: Key
    data: Set
    proxy: Proxy
    server: Server
    """The proxy's address."""
    curve: int
    """How many of the steps between the first and the last are scored on the test rows."""

    def points(self, steps: Sequence[tuple[str, int]], score: Callable[[int], float], first: int = 0) -> list[Point]:
        """Makes the curve from each step's move and count of calls so far.

        score gives a step's test score by its index. first is where the search's calls begin.
        """
        return [
            Point(
                move,
                total(self.proxy.calls[first : first + calls]),
                score(i) if 0 < i <= self.curve or i == len(steps) - 1 else None,
            )
            for i, (move, calls) in enumerate(steps)
        ]
