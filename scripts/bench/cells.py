"""A cell is one method's run on one set, seed and model. Its result is a small JSON file."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import BenchError
from .cost import Cost

OURS = ("start", "default", "model-only", "plain", "text", "classic")
PEERS = ("gepa", "mipro")
"""The prompt optimisers."""
CLASSIFIERS = ("regression", "setfit")
"""The peers that use no chat model."""
METHODS = OURS + PEERS + CLASSIFIERS
PEER_CALLS = 300
EMBED_MODEL = "all-minilm"

TITLES = {
    "start": "starting prompt",
    "default": "prompttune",
    "model-only": "prompttune --model-only",
    "plain": "prompttune --plain",
    "text": "prompttune --plain --shots 0",
    "classic": "prompttune --classic",
    "gepa": "GEPA",
    "mipro": "MIPROv2",
    "regression": "scikit-learn on embeddings",
    "setfit": "SetFit",
}


@dataclass(frozen=True)
class Key:
    set: str
    method: str
    seed: int
    model: str
    flags: str = ""
    """More flags for prompttune tune."""
    budget: int = 0
    """A peer's budget of calls."""

    @property
    def title(self) -> str:
        """Names the method with its flags or budget."""
        return f"{TITLES[self.method]} {self.flags}".strip() + (f", {self.budget} calls" if self.budget else "")

    def path(self, results: Path) -> Path:
        parts = (self.model, self.set, f"{self.method} {self.budget or ''} {self.flags} seed{self.seed}.json")
        return results.joinpath(*(re.sub(r"[^\w.]+", "-", part) for part in parts))


@dataclass(frozen=True)
class Point:
    """A prompt that was the search's best at some time."""

    move: str
    cost: Cost
    """The search's cost up to then."""
    score: float | None
    """Its score on the test rows, if they were run."""


@dataclass(frozen=True)
class Outcome:
    """What a method made of a set."""

    score: float
    tuning: Cost
    testing: Cost
    """The cost of the tuned prompt on the test rows."""
    own_seconds: float
    """The time that the method spent outside the model."""
    points: list[Point]
    start: str
    """The system message of the shared starting prompt. --classic starts from a text of its own."""
    version: str
    """The peer's release, or prompttune's commit."""
    calibration_error: float | None = None
    no_model: dict[str, float] = field(default_factory=dict)
    chat_share: float = 1.0
    """The share of test rows that reached a chat model."""


@dataclass(frozen=True)
class Conditions:
    date: str
    commit: str
    hardware: str
    threads: int | None
    ollama: str
    model_digest: str

    @property
    def setup(self) -> str:
        """Names what must be equal for two times to be compared."""
        threads = f"{self.threads} model thread{'s' * (self.threads > 1)}" if self.threads else "the server's threads"
        return f"{self.hardware}; Ollama {self.ollama}, {threads}"

    def alike(self, other: "Conditions") -> bool:
        """Reports whether times compare: the set-up and the build of the model are the same."""
        return (self.setup, self.model_digest) == (other.setup, other.model_digest)


@dataclass(frozen=True)
class Cell:
    key: Key
    metric: str
    test_rows: int
    data_hash: str
    conditions: Conditions
    outcome: Outcome

    @property
    def row_seconds(self) -> float | None:
        """The tuned prompt's model time for one row, on an idle machine."""
        seconds = self.outcome.testing.idle_seconds
        return None if not seconds else seconds / self.test_rows

    def save(self, results: Path) -> None:
        path = self.key.path(results)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
        draft.replace(path)


def load(path: Path) -> Cell:
    try:
        cell = json.loads(path.read_text(encoding="utf-8"))
        outcome = cell["outcome"]
        outcome["tuning"], outcome["testing"] = Cost(**outcome["tuning"]), Cost(**outcome["testing"])
        outcome["points"] = [Point(**point | {"cost": Cost(**point["cost"])}) for point in outcome["points"]]
        cell["key"], cell["conditions"] = Key(**cell["key"]), Conditions(**cell["conditions"])
        return Cell(**cell | {"outcome": Outcome(**outcome)})
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not a cell's result ({error}); delete it and run the cell again") from error


def load_all(results: Path) -> list[Cell]:
    return [load(path) for path in sorted(results.glob("*/*/*.json"))]
