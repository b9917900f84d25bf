"""Fits from chunks at flat memory, and from shards on many machines."""

import copy
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np

from . import _native
from ._data import Array, Data, series, values_of
from ._echo_state import Offline
from ._estimator import training

Fitted = TypeVar("Fitted", bound=Offline)


@dataclass(frozen=True)
class _Plan:
    """What a worker needs to know. A forecaster's inputs are its targets."""

    native: bytes
    inputs: list[str]
    targets: list[str]
    threads: int

    def pair(self, X: Data, y: Data) -> tuple[Array | None, Array]:
        given = series(X, "X", self.inputs).values
        return (None, given) if y is None else (given, series(y, "y", self.targets).values)


def _fit_shard(plan: _Plan, X: Data, y: Data = None) -> bytes:
    trainer = _native.Trainer(plan.native, plan.threads)
    trainer.push(*plan.pair(X, y))
    return trainer.shard()


class Trainer(Generic[Fitted]):
    """A fit in one pass, made by an estimator's `trainer`. Its memory does not grow with the data.

    It sees each step once, so it chooses no setting but the penalty. A fitted estimator's trainer has the settings
    that its fit chose. The result does not depend on the chunks.
    """

    fit_shard: Callable[..., bytes]
    """Fits one separate series, given as to `push`, and returns what `merge` takes. It leaves this trainer alone and
    can be pickled, so any executor can map it over shards."""

    def __init__(self, estimator: Fitted, X: Data, y: Data) -> None:
        inputs = training(X, "X", estimator.channels_first)
        targets = inputs if y is None else training(y, "y", estimator.channels_first)
        samples = [np.concatenate(values_of(every)) for every in (inputs, targets)]
        recipe = (
            _native.Recipe.of(estimator._model, estimator.penalty)
            if estimator.__sklearn_is_fitted__()
            else estimator._recipe()
        )
        plan = _native.Trainer.plan(recipe, None if y is None else samples[0], samples[1])
        self._plan = _Plan(plan, inputs[0].names, targets[0].names, estimator._threads)
        self._estimator, self._samples = copy.copy(estimator), (inputs[0], targets[0])
        self._trainer = _native.Trainer(plan, self._plan.threads)
        self.fit_shard = functools.partial(_fit_shard, self._plan)

    def push(self, X: Data, y: Data = None) -> Self:
        """Adds the next steps of the series: a forecaster's values, or a regressor's inputs and targets."""
        self._trainer.push(*self._plan.pair(X, y))
        return self

    def end_series(self) -> Self:
        """Makes the next steps the start of a separate series."""
        self._trainer.end_series()
        return self

    def shard(self) -> bytes:
        """All that this trainer has learnt, for another one of the same estimator and sample to `merge`."""
        return self._trainer.shard()

    def merge(self, shards: bytes | Iterable[bytes]) -> Self:
        """Adds shards, each as a separate series. Without `noise`, that is the same as pushing them, to rounding."""
        for shard in [shards] if isinstance(shards, bytes) else shards:
            self._trainer.merge(shard)
        return self

    def finish(self) -> Fitted:
        """A new estimator, fitted on all that was added so far."""
        return copy.copy(self._estimator)._adopt_pair(self._trainer.finish(), *self._samples)
