"""Finite groups of sign flips and permutations of the channels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from . import _native
from ._data import Data, Seed, seed_of, series, threads_of


@dataclass(frozen=True)
class Action:
    """What one element of a group does: each channel takes the value of a source channel, negated or not."""

    sources: tuple[tuple[int, bool], ...]

    @classmethod
    def _of(cls, sources: Iterable[Any]) -> Self:
        return cls(tuple(map(tuple, sources)))

    @classmethod
    def identity(cls, channels: int) -> Self:
        """Changes nothing."""
        return cls.flip(channels, [])

    @classmethod
    def flip(cls, channels: int, negated: Iterable[int]) -> Self:
        """Changes the sign of the `negated` channels."""
        return cls._of(_native.action({"flip": (channels, list(negated))}))

    @classmethod
    def permutation(cls, sources: Iterable[int]) -> Self:
        """Gives channel `i` the value of channel `sources[i]`."""
        return cls._of(_native.action({"permutation": list(sources)}))

    @classmethod
    def shift(cls, channels: int, by: int = 1) -> Self:
        """Moves the channels around a ring."""
        return cls._of(_native.action({"shift": (channels, by)}))

    def then(self, next: "Action") -> Self:
        """This action, followed by `next`."""
        return self._of(_native.action({"then": (self.sources, next.sources)}))

    def __call__(self, X: Data) -> Data:
        """The image of a series."""
        given = series(X, "X")
        return given.alongside(_native.transformed(self.sources, given.values), given.names, given.flat)


Generator = Action | tuple[Action, Action]


def _pairs(generators: Iterable[Generator]) -> tuple[tuple[Action, Action], ...]:
    pairs = tuple((each, each) if isinstance(each, Action) else each for each in generators)
    if not all(isinstance(pair, tuple) and [type(action) for action in pair] == [Action] * 2 for pair in pairs):
        raise TypeError("each generator must be an Action, or a tuple of one on the inputs and one on the outputs")
    return pairs


def _plain(pairs: Iterable[tuple[Action, Action]]) -> list[Any]:
    return [(first.sources, second.sources) for first, second in pairs]


@dataclass(frozen=True)
class Verdict:
    """How one candidate fared. It holds if the `ratio` of the errors on its image and on the data is within `limit`."""

    input: Action
    output: Action
    ratio: float
    limit: float
    holds: bool


@dataclass(frozen=True)
class Discovery:
    """The `symmetry` that the data has, or `None`, and the verdict on each candidate."""

    symmetry: "Symmetry | None"
    verdicts: list[Verdict]


class Symmetry:
    """The group that some actions generate. A model that is given it commutes with it, to the last bit.

    A generator is an `Action` on a series, or a pair of one on the inputs and one on the outputs or classes.
    """

    def __init__(self, *generators: Generator) -> None:
        self.generators = _pairs(generators)
        self.order: int = _native.group(_plain(self.generators))
        """The number of elements."""

    @classmethod
    def flip(cls, channels: int, negated: Iterable[int]) -> Self:
        """A series is as likely with the sign of the `negated` channels changed."""
        return cls(Action.flip(channels, negated))

    @classmethod
    def ring(cls, channels: int) -> Self:
        """The channels are alike, and lie on a ring."""
        return cls(Action.shift(channels))

    @classmethod
    def discover(
        cls,
        X: Data,
        y: Data = None,
        *,
        candidates: Iterable[Generator] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> Discovery:
        """Tests signed permutations of the channels on a series, or on the map from `X` to `y`."""
        given = series(X, "X").values
        inputs, targets = (None, given) if y is None else (given, series(y, "y").values)
        pairs = None if candidates is None else _plain(_pairs(candidates))
        verdicts, found = _native.discover(inputs, targets, pairs, seed_of(random_state), threads_of(n_jobs))
        return Discovery(
            cls(*((Action._of(first), Action._of(second)) for first, second in found)) if found else None,
            [Verdict(Action._of(first), Action._of(second), *rest) for first, second, *rest in verdicts],
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symmetry) and self.generators == other.generators

    def __hash__(self) -> int:
        return hash(self.generators)

    def __repr__(self) -> str:
        return f"Symmetry({', '.join(repr(first if first == second else (first, second)) for first, second in self.generators)})"


def setting(symmetry: Symmetry | None) -> list[Any] | None:
    """The keyword's value for the native module."""
    if symmetry is not None and not isinstance(symmetry, Symmetry):
        raise TypeError(f"symmetry must be a Symmetry or None, but is {symmetry!r}")
    return None if symmetry is None else _plain(symmetry.generators)
