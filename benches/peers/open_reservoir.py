"""OpenReservoirComputing's echo state network, with each whole job compiled before the clock starts."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax_backend import Array, Calls  # It sets double precision, which this library wants before its import.
from orc.forecaster import ESNForecaster, train_ESNForecaster

NAME = "OpenReservoirComputing"


@cache
def network(nodes: int, channels: int, in_degree: int, seed: int) -> ESNForecaster:
    # JAX takes no density of 1, and rounds this one up.
    density = min(1.0 - 1e-9, in_degree / nodes)
    with warnings.catch_warnings(action="ignore"):
        return ESNForecaster(channels, nodes, leak_rate=1.0, Wr_density=density, seed=seed)


def compiled(job: Callable[..., Any], *series: Array) -> Calls:
    arguments = [jnp.asarray(one) for one in series]
    call = jax.jit(job).lower(*arguments).compile()
    return {NAME: lambda: np.asarray(call(*arguments))}


def trained(model: ESNForecaster, inputs: Array, targets: Array, washout: int, penalty: float) -> ESNForecaster:
    return train_ESNForecaster(model, jnp.asarray(inputs), jnp.asarray(targets), spinup=washout, beta=penalty)[0]


def runs(model: ESNForecaster, inputs: Array) -> Calls:
    """The outputs for one series, or for a stack of them."""

    def one(series: jax.Array) -> object:
        return model.force(series, model.driver.default_state())[:, 0] @ model.readout.wout[0].T

    return compiled(one if inputs.ndim == 2 else jax.vmap(one), inputs)


def forecasts(model: ESNForecaster, history: Array, steps: int) -> Calls:
    return compiled(lambda series: model.forecast_from_IC(steps, series), history)


def fits(model: ESNForecaster, inputs: Array, targets: Array, washout: int, penalty: float) -> Calls:
    return compiled(lambda *pair: trained(model, pair[0], pair[1], washout, penalty).readout.wout, inputs, targets)
