"""The Bayesian optimizer."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._data import Path, Seed, count, seed_of
from ._plot import Axes
from ._progress import Progress
from ._search import Search, Space, dimensions
from .errors import NotLearntError

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True)
class Trial(Mapping[str, Any]):
    """A point of the space, which reads as a dict."""

    id: int
    params: dict[str, Any]
    loss: float | None = None
    """`None` while it is pending, and NaN if it failed."""

    def __getitem__(self, name: str) -> Any:
        return self.params[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.params)

    def __len__(self) -> int:
        return len(self.params)


class Optimizer:
    """Minimises an expensive function of real, integer and categorical parameters, by a Gaussian process.

    `space` maps each name to `(low, high)`, `Log(low, high)`, a `range` or a list of choices. The first
    `initial_trials` fill the space. `minimize` stops at or below the loss `target`.
    """

    def __init__(
        self, space: Space, *, random_state: Seed = None, initial_trials: int | None = None, target: float | None = None
    ) -> None:
        initial = None if initial_trials is None else count(initial_trials, "initial_trials")
        self._search = _native.Optimizer.blank(domains := dimensions(space), seed_of(random_state), initial, target)
        self._choices: dict[str, dict[str, Any]] = {
            name: dict(zip(domain["categorical"], space[name], strict=True))  # type: ignore[arg-type]
            for name, domain in domains
            if "categorical" in domain
        }

    def _trial(self, id: int, point: dict[str, Any], loss: float | None = None) -> Trial:
        return Trial(id, point | {name: choices[point[name]] for name, choices in self._choices.items()}, loss)

    def _point(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {name: str(value) if name in self._choices else value for name, value in params.items()}

    def ask(self) -> Trial:
        """The next trial to evaluate. Others may still be pending."""
        return self.ask_batch(1)[0]

    def ask_batch(self, size: int) -> list[Trial]:
        """Trials to evaluate side by side."""
        return [self._trial(*trial) for trial in self._search.ask(count(size, "size"))]

    def tell(self, trial: Trial, loss: float | None) -> None:
        """Records a result, in any order. `None`, NaN and the infinities mark a failure."""
        if not isinstance(trial, Trial):
            raise TypeError("trial must be one that ask() gave; observe() takes a point of your own")
        self._search.tell(trial.id, self._point(trial), math.nan if loss is None else loss)

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """Adds a starting point, to be asked for first."""
        self._search.enqueue(self._point(params))

    def observe(self, params: Mapping[str, Any], loss: float) -> None:
        """Adds a result that you already have."""
        self._search.observe(self._point(params), loss)

    def minimize(
        self,
        objective: Callable[[Trial], float],
        budget: int,
        *,
        batch: int = 1,
        executor: "Executor | None" = None,
        verbose: bool | None = None,
    ) -> Search:
        """Evaluates up to `budget` more trials, `batch` at a time, on `executor` if there is one.

        If `objective` raises, its batch stays pending, and the next call tries it again.
        """
        losses: list[float] = []

        def evaluate(trials: list[Any]) -> list[float]:
            results = list((executor.map if executor else map)(objective, [self._trial(*trial) for trial in trials]))
            losses.extend(results)
            progress(len(losses), budget, min(filter(math.isfinite, losses), default=None))
            return results

        with Progress(verbose) as progress:
            self._search.minimize(count(budget, "budget"), count(batch, "batch"), evaluate)
        return self.result()

    @property
    def trials(self) -> list[Trial]:
        """All trials so far, in the order in which they were asked for."""
        return [self._trial(*trial) for trial in self._search.trials()]

    @property
    def best(self) -> Trial | None:
        """The trial with the lowest loss, if any has succeeded."""
        best = self._search.best()
        return self._trial(*best) if best else None

    def result(self) -> Search:
        """The search so far."""
        best, losses = self.best, [trial.loss for trial in self.trials if trial.loss is not None]
        if best is None or best.loss is None:
            raise NotLearntError("no trial has succeeded yet")
        history: list[tuple[int, float]] = []
        for done, loss in enumerate(losses, 1):
            if math.isfinite(loss):
                history.append((done, min(loss, history[-1][1]) if history else loss))
        return Search(best.params, best.loss, len(losses), history)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the lowest loss against the evaluations. Returns matplotlib's axes."""
        return self.result().plot(ax)

    def save(self, path: Path) -> None:
        """Writes the search, which then goes on exactly as it would have. Choices are saved as their `str`."""
        self._search.save(path)

    @classmethod
    def load(cls, path: Path, space: Space | None = None) -> Self:
        """Reads a saved search. Give its `space` again to get back choices that are not strings."""
        optimizer = cls({"unused": (0, 1)} if space is None else space)
        optimizer._search = _native.Optimizer.load(path)
        return optimizer
