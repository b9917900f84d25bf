"""The echo state jobs in rclib, ReservoirPy, OpenReservoirComputing and NumPy.

All use float64, ten connections per node, a dense input matrix and a bias. Reservoirs are built before the clock
starts. ReservoirPy's nodes are called directly, which is faster than through its `Model`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax_backend
import numpy as np
import open_reservoir
import rclib
import scipy.sparse
from numpy.typing import NDArray
from reservoirpy.nodes import RLS, Reservoir, Ridge

Array = NDArray[np.float64]
Case = dict[str, Any]
Peers = dict[str, Callable[[], object]]

IN_DEGREE = 10
RADIUS = 0.9
INPUT_SCALE = 0.1
WASHOUT = 100
# Above this size, rclib's solver is several times slower than ReservoirPy's, and JAX gains nothing.
ALL_FITS_UP_TO = 333


@dataclass(frozen=True)
class Problem:
    """One case: predicting the next value of a few sine waves."""

    nodes: int
    channels: int
    steps: int
    penalty: float
    seed: int
    sequences: int
    forgetting: float

    def pairs(self, steps: int) -> tuple[Array, Array]:
        series = np.sin(np.arange(steps + 1.0)[:, None] / (4.0 + np.arange(self.channels) % 3))
        return series[:-1].copy(), series[1:].copy()

    def weights(self) -> tuple[Any, Array, Array]:
        """The recurrent matrix, whose radius follows from the circular law, the input matrix and the bias."""
        rng, degree = np.random.default_rng(self.seed), min(IN_DEGREE, self.nodes)
        columns = np.concatenate([np.sort(rng.choice(self.nodes, degree, replace=False)) for _ in range(self.nodes)])
        values = rng.normal(0.0, RADIUS / np.sqrt(degree), columns.size)
        starts = np.arange(0, columns.size + 1, degree)
        sparse = scipy.sparse.csr_array((values, columns.astype(np.int32), starts.astype(np.int32)))
        # A dense product is the faster one for a small matrix.
        recurrent = sparse.toarray() if self.nodes <= 128 else sparse
        drive = INPUT_SCALE * rng.uniform(-1.0, 1.0, (self.nodes, self.channels))
        return recurrent, drive, rng.uniform(-1.0, 1.0, self.nodes)

    def reservoirpy(self) -> Reservoir:
        recurrent, drive, bias = self.weights()
        return Reservoir(W=recurrent, Win=drive, bias=bias)

    def rclib_model(self, readout: rclib.readouts.Ridge | rclib.readouts.Rls) -> rclib.ESN:
        model, density = rclib.ESN(), min(1.0, IN_DEGREE / self.nodes)
        model.add_reservoir(
            rclib.reservoirs.RandomSparse(
                self.nodes, RADIUS, density, 1.0, INPUT_SCALE, include_bias=True, seed=self.seed
            )
        )
        model.set_readout(readout)
        return model

    def rclib_ridge(self) -> rclib.ESN:
        return self.rclib_model(rclib.readouts.Ridge(self.penalty, include_bias=True, solver="cholesky"))

    def orc_model(self) -> Any:  # noqa: ANN401
        """Trained."""
        network = open_reservoir.network(self.nodes, self.channels, IN_DEGREE, self.seed % 2**31)
        return open_reservoir.trained(network, *self.pairs(400), WASHOUT, self.penalty)

    def trained(self) -> tuple[Any, Any, Any]:
        """rclib's model, and ReservoirPy's reservoir and readout."""
        inputs, targets = self.pairs(400)
        model, reservoir = self.rclib_ridge(), self.reservoirpy()
        model.fit(inputs, targets, WASHOUT)
        return model, reservoir, Ridge(self.penalty).fit(reservoir.run(inputs), targets, warmup=WASHOUT)


def run(case: Case) -> Peers:
    problem = Problem(**case)
    (model, reservoir, readout), (inputs, _) = problem.trained(), problem.pairs(problem.steps)
    return {
        "rclib": lambda: model.predict(inputs),
        "ReservoirPy": lambda: readout.run(reservoir.run(inputs)),
        **jax_backend.runs(reservoir, readout, inputs),
        **open_reservoir.runs(problem.orc_model(), inputs),
    }


def step(case: Case) -> Peers:
    problem = Problem(**case)
    (model, reservoir, readout), (inputs, _) = problem.trained(), problem.pairs(problem.steps)
    vectors, rows = list(inputs), list(inputs[:, None, :])
    return {
        "rclib": lambda: [model.predict_online(row) for row in rows],
        "ReservoirPy": lambda: [readout.step(reservoir.step(vector)) for vector in vectors],
    }


def forecast(case: Case) -> Peers:
    problem = Problem(**case)
    (model, reservoir, readout), (history, _) = problem.trained(), problem.pairs(WASHOUT)

    def loop() -> list[Array]:
        future = [readout.step(reservoir.run(history)[-1])]
        for _ in range(problem.steps - 1):
            future.append(readout.step(reservoir.step(future[-1])))
        return future

    return {
        "rclib": lambda: model.predict_generative(history, problem.steps),
        "ReservoirPy": loop,
        **jax_backend.forecasts(reservoir, readout, history, problem.steps),
        **open_reservoir.forecasts(problem.orc_model(), history, problem.steps),
    }


def batch(case: Case) -> Peers:
    problem = Problem(**case)
    (model, reservoir, readout), (inputs, _) = problem.trained(), problem.pairs(problem.steps)
    many = [inputs.copy() for _ in range(problem.sequences)]
    recurrent, drive, bias = problem.weights()
    stacked = np.stack([np.vstack([one.T, np.ones(problem.steps)]).T for one in many], axis=2)
    drive, weights = np.column_stack([drive, bias]), readout.Wout.T.copy()

    def batched() -> list[Array]:
        states, outputs = np.zeros((problem.nodes, problem.sequences)), []
        for column in stacked:
            states = recurrent @ states
            states += drive @ column
            outputs.append(weights @ np.tanh(states, out=states) + readout.bias[:, None])
        return outputs

    return {
        "rclib": lambda: [model.predict(one) for one in many],
        "ReservoirPy": lambda: readout.run(reservoir.run(many)),
        "NumPy": batched,
        **jax_backend.runs(reservoir, readout, np.stack(many)),
        **open_reservoir.runs(problem.orc_model(), np.stack(many)),
    }


def fit(case: Case) -> Peers:
    """By the normal equations, which at this penalty are as accurate as an orthogonal solver."""
    problem = Problem(**case)
    (inputs, targets), reservoir = problem.pairs(problem.steps), problem.reservoirpy()

    def ridge(solver: str, states: Callable[[], Array]) -> object:
        return Ridge(problem.penalty, solver=solver).fit(states(), targets, warmup=WASHOUT)

    numpy_states = partial(reservoir.run, inputs)
    peers: Peers = {f"ReservoirPy ({name})": partial(ridge, name, numpy_states) for name in ("normal", "cholesky")}
    peers |= open_reservoir.fits(problem.orc_model(), inputs, targets, WASHOUT, problem.penalty)
    if problem.nodes <= ALL_FITS_UP_TO:
        peers["rclib"] = partial(problem.rclib_ridge().fit, inputs, targets, WASHOUT)
        for name, states in jax_backend.states(reservoir, inputs).items():
            peers[name] = partial(ridge, "normal", states)
    return peers


def rls(case: Case) -> Peers:
    problem = Problem(**case)
    (inputs, targets), reservoir, forgetting = problem.pairs(problem.steps), problem.reservoirpy(), problem.forgetting
    peers: Peers = {
        "ReservoirPy": lambda: RLS(problem.penalty, forgetting=forgetting).partial_fit(reservoir.run(inputs), targets)
    }
    for solver in ("rank1_update", "rank_k_update"):
        model = problem.rclib_model(rclib.readouts.Rls(forgetting, problem.penalty, include_bias=True, solver=solver))
        peers[f"rclib ({solver})"] = partial(model.fit, inputs, targets)
    return peers
