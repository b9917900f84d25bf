"""Compiles the right-hand side of a dysts system into a C function.

Numba cannot compile those that are methods or use NumPy freely. So each is run once on `Term`s, which write down
every operation, and Numba compiles that straight-line program.
"""

import functools
from collections.abc import Callable
from typing import Any
from unittest import mock

import numba
import numpy as np

POINTER = numba.types.CPointer(numba.float64)  # type: ignore[no-untyped-call]
# field(state, time, rate)
SIGNATURE = numba.void(POINTER, numba.float64, POINTER)


def operation(template: str) -> Callable[..., Any]:
    def record(*operands: Any) -> Any:  # noqa: ANN401
        if any(isinstance(operand, np.ndarray) and operand.ndim for operand in operands):
            return NotImplemented
        program = next(operand.program for operand in operands if isinstance(operand, Term))
        return Term(program, template.format(*map(source, operands)))

    return record


class Term:
    """A variable of a program. NumPy applies a function to an object by calling its method of that name."""

    def __init__(self, program: list[str], expression: str) -> None:
        self.program, self.name = program, f"v{len(program)}"
        program.append(f"{self.name} = {expression}")

    def __lt__(self, _: float) -> bool:
        """The one branch in dysts guards a square root. Without it, a negative argument shows as NaN."""
        return False

    __add__, __radd__ = operation("{0} + {1}"), operation("{1} + {0}")
    __sub__, __rsub__ = operation("{0} - {1}"), operation("{1} - {0}")
    __mul__, __rmul__ = operation("{0} * {1}"), operation("{1} * {0}")
    __truediv__, __rtruediv__ = operation("{0} / {1}"), operation("{1} / {0}")
    __pow__, __rpow__ = operation("{0} ** {1}"), operation("{1} ** {0}")
    __neg__, __pos__, __abs__ = operation("-{0}"), operation("{0}"), operation("abs({0})")
    sin, cos, tan, sinh, cosh, tanh, exp, log, sqrt = (
        operation(f"np.{name}({{0}})") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")
    )


def source(value: Term | float) -> str:
    if isinstance(value, Term):
        return value.name
    # A whole power compiles to multiplications.
    return f"({int(value) if float(value).is_integer() and abs(value) < 100 else float(value)})"


def minimum(terms: Any, axis: int) -> Any:  # noqa: ANN401
    return np.apply_along_axis(functools.partial(functools.reduce, operation("min({0}, {1})")), axis, terms)


# NumPy would evaluate these by comparing.
BRANCHING: dict[str, Any] = {
    "min": minimum,
    "sign": operation("np.sign({0})"),
    "heaviside": operation("{1} if {0} == 0 else 1.0 * ({0} > 0)"),
}


def compile_field(rhs: Callable[[Any, Any], Any], start: np.ndarray) -> Any:  # noqa: ANN401
    """`rhs(state, time)` as a function of `SIGNATURE`, checked against it at `start`."""
    program: list[str] = []
    state = np.array([Term(program, f"state[{index}]") for index in range(len(start))])
    with mock.patch.multiple(np, **BRANCHING):
        rates = rhs(state, Term(program, "time"))
    program += [f"rate[{index}] = {source(rate)}" for index, rate in enumerate(rates)]
    scope: dict[str, Any] = {"np": np}
    exec("def field(state, time, rate):\n    " + "\n    ".join(program), scope)  # noqa: S102

    traced = np.empty_like(start)
    scope["field"](start, 1.0, traced)
    np.testing.assert_allclose(traced, np.array(rhs(start, 1.0), dtype=float), rtol=1e-9)
    return numba.cfunc(SIGNATURE, error_model="numpy")(scope["field"])
