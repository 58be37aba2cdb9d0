"""What the benchmark runs: a cell for each row of its tables."""

from dataclasses import dataclass

TINY, SMALL, GRANITE, EMBEDDER = "smollm2:135m", "smollm2:360m", "granite3.3:2b", "all-minilm"
TEXT = "--plain --shots 0"
EXACT = f"{TEXT} --prompt Answer. --scorer exact"


@dataclass(frozen=True)
class Cell:
    table: str
    set: str
    model: str
    flags: str = ""
    train: int | None = None
    """How many of the first rows of the set's training file are used, and test likewise. None means all."""
    test: int | None = None
    variant: str = ""

    @property
    def name(self) -> str:
        return "-".join(part for part in (self.table, self.set, self.variant) if part)


CELLS = [
    *(
        Cell("labels", name, SMALL, f"--embed-model {EMBEDDER}")
        for name in ("sms-spam", "review-sentiment", "banking77-8", "snips-intents", "banking77-full", "nlupp-hotels")
    ),
    Cell("labels", "snips-restaurant", SMALL),
    *(
        Cell("labels", name, TINY, f"--embed-model {EMBEDDER}", variant="135m")
        for name in ("sms-spam", "review-sentiment", "banking77-8", "snips-intents", "banking77-full")
    ),
    Cell("text", "induce-larger", GRANITE, f"{EXACT} --reply-tokens 12 --max-iterations 2", test=60),
    Cell("text", "induce-negation", GRANITE, f"{EXACT} --reply-tokens 24 --max-iterations 2", test=50),
    Cell("text", "banking77-8", GRANITE, f"{TEXT} --max-iterations 2", train=120, test=80),
    Cell("text", "legal-diversity", GRANITE, f"{TEXT} --max-iterations 4", train=100, test=60),
    Cell("text", "snips-intents", SMALL, f"{TEXT} --max-iterations 4 --mutator-model {GRANITE}", train=120, test=100),
    Cell("text", "sms-spam", SMALL, f"{TEXT} --max-iterations 4 --mutator-model {GRANITE}", train=120, test=100),
    Cell("text", "banking77-8", GRANITE, "--classic --max-iterations 3 --reply-tokens 24", 40, 80, "classic"),
    Cell("program", "legal-diversity", GRANITE, "--max-iterations 3", train=32, test=30),
    Cell(
        "tools", "metatool-10", GRANITE, "--metric tool_accuracy --shots 0 --reply-tokens 40 --max-iterations 3", 80, 80
    ),
    Cell("tools", "bfcl-assistant", GRANITE, "--shots 0 --reply-tokens 96 --max-iterations 3", 60, 80),
    Cell(
        "grades",
        "sts-grades",
        GRANITE,
        f"--task graded --embed-model {EMBEDDER} --max-iterations 2",
        train=100,
        test=72,
    ),
    Cell(
        "teacher", "snips-intents", SMALL, f"--teacher-model {GRANITE} --teacher-calls 220 --max-iterations 3", 120, 100
    ),
    Cell("traffic", "banking77-8", TINY, f"--max-error 0.1 --max-iterations 2 --embed-model {EMBEDDER}"),
    Cell("traffic", "snips-intents", TINY, f"--max-error 0.1 --max-iterations 2 --embed-model {EMBEDDER}"),
]
