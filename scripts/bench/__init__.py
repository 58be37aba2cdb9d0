"""Measures prompttune against GEPA and DSPy's MIPROv2. See docs/benchmarks.md."""


class BenchError(Exception):
    """A fault that ends a cell or the command, with a sentence for the user."""
