"""What the optimizer and `tune` share: spaces, progress and the record of a search."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from ._plot import Axes, axes

# Quicker searches show no progress, unless it is asked for.
_PATIENCE = 1.0


@dataclass(frozen=True)
class Log:
    """A range of positive numbers that is searched evenly in the logarithm."""

    low: float
    high: float


Space: TypeAlias = Mapping[str, "tuple[float, float] | Log | range | list[Any]"]
"""Each name's domain: `(low, high)`, `Log(low, high)`, a `range` of integers, or a list of choices."""


def dimensions(space: Space) -> list[Any]:
    if not isinstance(space, Mapping):
        raise TypeError(f"space must be a dict from names to domains, but is {space!r}")
    return [(name, _domain(name, domain)) for name, domain in space.items()]


def _domain(name: str, domain: object) -> dict[str, Any]:
    match domain:
        case Log(low, high):
            return {"log": (low, high)}
        case range(step=1):
            return {"integer": (domain.start, domain.stop - 1)}
        case list() | range():
            return {"categorical": [str(choice) for choice in domain]}
        case tuple((low, high)):
            return {"linear": (low, high)}
    raise TypeError(f"the domain of {name!r} must be (low, high), Log(low, high), a range or a list, but is {domain!r}")


class Progress:
    """One line on standard error. With `verbose=None` it shows in a terminal or a notebook, after a second."""

    def __init__(self, verbose: bool | None) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._delay = 0.0 if verbose else _PATIENCE if verbose is None and watched else float("inf")
        self._start, self._width = time.monotonic(), 0
        self.history: list[tuple[int, float]] = []

    def __call__(self, done: int, budget: int, best: float | None) -> None:
        if best is not None:
            self.history.append((done, best))
        elapsed = time.monotonic() - self._start
        if elapsed >= self._delay and done:
            bar = "#" * (20 * done // max(budget, done))
            line = f"[{bar:<20}] {done}/{budget}, {elapsed * max(budget - done, 0) / done:.0f} s left"
            line += "" if best is None else f", best loss {best:.3g}"
            print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = len(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._width:
            print(file=sys.stderr)


@dataclass(frozen=True)
class Search:
    """What a search found."""

    params: dict[str, Any]
    """The best values of the searched names."""
    loss: float
    evaluations: int
    history: Sequence[tuple[int, float]] = field(repr=False)
    """The lowest loss after each number of evaluations."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the lowest loss against the evaluations. Returns matplotlib's axes."""
        ax, (evaluations, losses) = axes(ax), zip(*self.history, strict=True)
        ax.step(evaluations, losses, where="post")
        ax.set(xlabel="evaluations", ylabel="lowest loss", yscale="log" if min(losses) > 0 else "linear")
        return ax
