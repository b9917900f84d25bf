"""The exceptions of echoform. Beside these it raises `TypeError` for a wrong type, and `OSError` for a file."""

import functools
import inspect
import re
import sys
import warnings
from typing import Any

import numpy as np

__all__ = [
    "DataWarning",
    "DivergedError",
    "FileError",
    "NotFittedError",
    "NotLearntError",
    "NumericalError",
    "SpectrumWarning",
]


class DivergedError(ValueError):
    """A closed loop left the range of its data. `valid` holds the steps before that, if they are known."""

    valid: "np.typing.NDArray[np.float64] | None" = None


class NotLearntError(ValueError):
    """A series cannot be forecast, a memory cannot hold a pattern, or every trial of a search failed."""


class NumericalError(ValueError):
    """A value overflowed, or a factorisation failed."""


class FileError(ValueError):
    """A model file is damaged, newer than this version, or of another kind."""


class DataWarning(UserWarning):
    """A result is less sure than it looks, or a part of the data was left out of it."""


class SpectrumWarning(UserWarning):
    """Lyapunov exponents were left out as doubtful, may be blurred by noise, or are those of another attractor."""


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`. Where scikit-learn is in use, it is also that library's class."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _not_fitted, self.args


def _warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Names the user's own line, however deep in the package the cause was found."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


@functools.cache
def _joined(other: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, other), {})


def _not_fitted(message: str) -> NotFittedError:
    theirs = sys.modules.get("sklearn.exceptions")
    return (_joined(theirs.NotFittedError) if theirs else NotFittedError)(message)


_CLASSES = {"Diverged": DivergedError, "NotLearnt": NotLearntError, "Numerical": NumericalError, "File": FileError}
# Rust's matrices have a column for each step, and its settings are methods.
_WORDS = [
    (r" \((rows|columns)[^)]*\)", ""),
    (r"is the matrix transposed\? Steps are columns", "is the array transposed? Its shape must be (steps, channels)"),
    (r"entry \((\d+), (\d+)\)", r"entry (\2, \1)"),
    (r"has 1 steps", "has only one sample"),
    (r"is not finite$", "is NaN or infinite"),
    (r"see `EsnTuning::space`", "see `help(Forecaster.tune)`"),
    (r"give it to the loaded model by `with_model`", "use `load(path, hybrid=function)`"),
    (r"`teach` a state the known past, then `run`", "use `start(past_X, past_y).run(X)`"),
]


def _from_library(kind: str, message: str, valid: Any, errno: int | None) -> Exception:
    if kind == "Io":
        return OSError(message) if errno is None else OSError(errno, message)
    for rust, python in _WORDS:
        message = re.sub(rust, python, message)
    error = _CLASSES.get(kind, ValueError)(message)
    if isinstance(error, DivergedError):
        error.valid = valid
    return error
