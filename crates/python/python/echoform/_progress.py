"""One line of progress on standard error."""

import sys
import time
from contextvars import ContextVar
from typing import Self

# Quicker calls show nothing, unless it is asked for.
_PATIENCE = 1.0
_CURRENT: ContextVar["Progress | None"] = ContextVar("progress", default=None)


class Progress:
    """Shows a search's evaluations, or else the time so far. With `verbose=None`, only in a terminal or a notebook."""

    def __init__(self, verbose: bool | None) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._delay = 0.0 if verbose else _PATIENCE if verbose is None and watched else float("inf")
        self._start, self._status, self._line = time.monotonic(), "working", ""
        self.history: list[tuple[int, float]] = []

    def __call__(self, done: int, budget: int, best: float | None) -> None:
        left = (time.monotonic() - self._start) * max(budget - done, 0) / max(done, 1)
        self._status = f"[{'#' * (20 * done // max(budget, done, 1)):<20}] {done}/{budget}"
        self._status += f", {left:.0f} s left" if done else ""
        if best is not None:
            # The plain choice comes before the search's first evaluation.
            self.history += [(done, best)] if done else []
            self._status += f", best loss {best:.3g}"
        self.show()

    def show(self) -> None:
        elapsed = time.monotonic() - self._start
        line = f"echoform, {elapsed:.0f} s: {self._status}".ljust(len(self._line))
        if elapsed >= self._delay and line != self._line:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._line = line

    def __enter__(self) -> Self:
        self._token = _CURRENT.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _CURRENT.reset(self._token)
        if self._line:
            print(file=sys.stderr)


def tick() -> None:
    """The native module calls this while it waits for a job."""
    if progress := _CURRENT.get():
        progress.show()
