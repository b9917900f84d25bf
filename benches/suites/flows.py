"""Integrates the flows of dysts into a cache: `flows.py FOLDER [NAME ...]`.

`FOLDER/flows.json` lists every system. `NAME.30.f64` and `NAME.100.f64` hold one trajectory at 30 and at 100 points a
period, as little-endian doubles, step after step.
"""

import json
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import dysts.base
import numba
import numpy as np
from fields import SIGNATURE, compile_field
from scipy.integrate import DOP853

with mock.patch.object(dysts.base, "njit", lambda function: function):
    import dysts.flows

RATES = (30, 100)
# Samples a period from which both rates are thinned.
GRID = 300
PERIODS = 800
PILOT_PERIODS = 50
# The step is halved until that moves no sample of the pilot by this many standard deviations.
TOLERANCE = 1e-11
# A field with a kink never meets the tolerance.
SUBSTEPS = (1, 2, 4, 8, 16)
SEPARATION = 1e-8
LEAST_EXPONENT = 0.1

A, B, C = (np.ascontiguousarray(table) for table in (DOP853.A, DOP853.B, DOP853.C))
STAGES = len(B)
FIELD, VECTOR = numba.types.FunctionType(SIGNATURE), numba.float64[::1]


def integrate(field: Any, start: np.ndarray, time: float, step: float, substeps: int, samples: int) -> np.ndarray:  # noqa: ANN401
    """The states after each `substeps` steps of Dormand and Prince's eighth-order scheme, summed by Kahan's method."""
    size = len(start)
    state, lost, probe = start.copy(), np.zeros(size), np.empty(size)
    rates, states = np.empty((STAGES, size)), np.empty((samples, size))
    for count in range(samples * substeps):
        for stage in range(STAGES):
            for i in range(size):
                slope = 0.0
                for earlier in range(stage):
                    slope += A[stage, earlier] * rates[earlier, i]
                probe[i] = state[i] + step * slope
            field(probe.ctypes, time + (count + C[stage]) * step, rates[stage].ctypes)
        for i in range(size):
            slope = 0.0
            for stage in range(STAGES):
                slope += B[stage] * rates[stage, i]
            change = step * slope + lost[i]
            moved = state[i] + change
            state[i], lost[i] = moved, change - (moved - state[i])
            states[count // substeps, i] = moved
    return states


def ends(field: Any, starts: np.ndarray, interval: float, substeps: int) -> np.ndarray:  # noqa: ANN401
    """Where each of a trajectory's samples is one interval later."""
    result = np.empty_like(starts)
    for k in range(len(starts)):
        end = integrate(field, starts[k], (k + 1) * interval, interval / substeps, substeps, 1)
        for i in range(starts.shape[1]):
            result[k, i] = end[0, i]
    return result


def growth(field: Any, states: np.ndarray, scale: np.ndarray, interval: float, substeps: int) -> np.ndarray:  # noqa: ANN401
    """Benettin's method: the log of a neighbour's growth in each tenth of a period, after which it is drawn back."""
    stride = GRID // 10
    offset = np.sin(np.arange(1.0, len(scale) + 1))
    logs = np.empty((len(states) - 1) // stride)
    for leg in range(len(logs)):
        k = leg * stride
        start = states[k] + offset * scale * (SEPARATION / np.sqrt(np.sum(offset**2)))
        end = integrate(field, start, (k + 1) * interval, interval / substeps, substeps, stride)[-1]
        offset = (end - states[k + stride]) / scale
        logs[leg] = np.log(np.sqrt(np.sum(offset**2)) / SEPARATION)
    return logs


MATRIX, REAL, COUNT = numba.float64[:, ::1], numba.float64, numba.int64
integrate = numba.njit(MATRIX(FIELD, VECTOR, REAL, REAL, COUNT, COUNT), error_model="numpy")(integrate)
ends = numba.njit(MATRIX(FIELD, MATRIX, REAL, COUNT), error_model="numpy")(ends)
growth = numba.njit(VECTOR(FIELD, MATRIX, VECTOR, REAL, COUNT), error_model="numpy")(growth)


def generate(name: str, folder: Path) -> dict[str, Any]:
    """Writes a system's trajectories, and returns what the index says of them."""
    system = getattr(dysts.flows, name)()
    if isinstance(system, dysts.base.DynSysDelay):
        return {"dropped": "a delay equation"}
    start, interval = np.array(system.ic, dtype=float), system.period / GRID
    field = compile_field(system.rhs, start)

    for substeps in SUBSTEPS:
        pilot = integrate(field, start, 0.0, interval / substeps, substeps, PILOT_PERIODS * GRID)
        scale = pilot.std(axis=0)
        error = np.max(np.abs(ends(field, pilot[:-1], interval, 2 * substeps) - pilot[1:]) / scale)
        if error < TOLERANCE:
            break
    states = integrate(field, start, 0.0, interval / substeps, substeps, PERIODS * GRID)
    if not np.isfinite(states).all():
        return {"dropped": "it overflows"}
    logs = growth(field, states, scale, interval, substeps)
    exponent, late = logs.sum() / PERIODS, 2 * logs[len(logs) // 2 :].sum() / PERIODS
    # The second half tells lasting chaos from a chaotic transient.
    if not min(exponent, late) >= LEAST_EXPONENT:
        return {"dropped": f"its exponent is {min(exponent, late):.3f} a period"}

    # dysts maps the angles that grow without bound to their sines.
    observed = np.stack(getattr(system, "_postprocessing", lambda *same: same)(*states.T), axis=1)
    for rate in RATES:
        observed[:: GRID // rate].astype("<f8").tofile(folder / f"{name}.{rate}.f64")
    return {"channels": len(start), "exponent": exponent, "steps_per_period": GRID * substeps, "step_error": error}


def main(folder: Path, wanted: list[str]) -> None:
    path = folder / "flows.json"
    names = sorted(json.loads(Path(dysts.base.DATAPATH_CONTINUOUS).read_text()))
    index = json.loads(path.read_text()) if path.exists() else [{"name": name} for name in names]

    def save() -> None:
        path.with_suffix(".part").write_text(json.dumps(index, indent=1))
        path.with_suffix(".part").replace(path)

    folder.mkdir(parents=True, exist_ok=True)
    save()
    for count, name in enumerate(wanted, start=1):
        print(f"Integrating {name}, {count} of {len(wanted)}", file=sys.stderr)
        with np.errstate(all="ignore"):
            index[names.index(name)] = {"name": name} | generate(name, folder)
        save()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
