"""ReservoirPy's JAX backend, in double precision, with the weights of a NumPy reservoir.

Its `run` traces the loop again at every call. Here each loop is compiled once, before the clock starts.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.experimental.sparse import BCOO
from numpy.typing import NDArray
from reservoirpy.jax.nodes import Reservoir as JaxReservoir
from reservoirpy.nodes import Reservoir, Ridge

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]

Array = NDArray[np.float64]
Calls = dict[str, Callable[[], Array]]
State = dict[str, jax.Array]


def compiled(reservoir: Reservoir, job: Callable[[JaxReservoir, jax.Array], object], inputs: Array) -> Calls:
    """`job` with each layout of the recurrent matrix that may be the fastest. JAX's CSR product never is."""
    layouts: dict[str, object] = {"sparse": BCOO.from_scipy_sparse(scipy.sparse.csr_array(reservoir.W))}
    if not scipy.sparse.issparse(reservoir.W):
        layouts["dense"] = jnp.asarray(reservoir.W)
    drive, bias, series = jnp.asarray(reservoir.Win), jnp.asarray(reservoir.bias), jnp.asarray(inputs)

    def prepare(weights: object) -> Callable[[], Array]:
        node = JaxReservoir(reservoir.units, W=weights, Win=drive, bias=bias)
        node.initialize(inputs)
        call = jax.jit(partial(job, node)).lower(series).compile()
        return lambda: np.asarray(call(series))

    return {f"ReservoirPy (JAX, {name})": prepare(weights) for name, weights in layouts.items()}


def states(reservoir: Reservoir, inputs: Array) -> Calls:
    return compiled(reservoir, lambda node, series: node._run(node.state, series)[1], inputs)


def runs(reservoir: Reservoir, readout: Ridge, inputs: Array) -> Calls:
    """The outputs for one series, or for a stack of them."""

    def one(node: JaxReservoir, series: jax.Array) -> object:
        return node._run(node.state, series)[1] @ readout.Wout + readout.bias

    def many(node: JaxReservoir, stack: jax.Array) -> object:
        return jax.vmap(partial(one, node))(stack)

    return compiled(reservoir, one if inputs.ndim == 2 else many, inputs)


def forecasts(reservoir: Reservoir, readout: Ridge, history: Array, steps: int) -> Calls:
    def closed_loop(node: JaxReservoir, series: jax.Array) -> object:
        def step(state: State, _: None) -> tuple[State, jax.Array]:
            output = state["out"] @ readout.Wout + readout.bias
            return node._step(state, output), output

        return jax.lax.scan(step, node._run(node.state, series)[0], length=steps)[1]

    return compiled(reservoir, closed_loop, history)
