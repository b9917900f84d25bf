"""What the optimizer and `tune` share: spaces, and the record of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._plot import Axes, axes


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
