"""echoform's own Python package in the jobs of `esn.py`, with the recipes that Rust is timed with."""

import subprocess
import sys
from functools import partial
from typing import Any

import esn
from echoform import Forecaster, Regressor, Reservoir
from esn import IN_DEGREE, WASHOUT, Case, Peers, Problem


def alone(job: str, case: Case, scattered: bool) -> Peers:
    problem = Problem(**case)
    inputs, targets = problem.pairs(problem.steps)
    settings: dict[str, Any] = {"delays": 0, "divergence": 1e308, "washout": WASHOUT, "penalty": problem.penalty}
    settings |= {"random_state": problem.seed, "n_jobs": 1}
    if job == "fit":
        # As for the peers, the weights are drawn before the clock starts.
        recurrent, drive, bias = problem.weights()
        own = Reservoir(weights=recurrent, input_weights=drive, bias=bias)
        return {"echoform": partial(Regressor(layers=own, **settings).fit, inputs, targets)}
    settings["layers"] = Reservoir(problem.nodes, topology={"in_degree": IN_DEGREE} if scattered else None)
    if job == "forecast":
        forecaster, (history, _) = Forecaster(**settings).fit(problem.pairs(400)[0]), problem.pairs(WASHOUT)
        return {"echoform": partial(forecaster.forecast, history, problem.steps)}
    model, vectors = Regressor(**settings).fit(*problem.pairs(400)), list(inputs)
    run = model.start()
    return {"echoform": partial(model.predict, inputs) if job == "run" else lambda: [run.step(one) for one in vectors]}


def beside_peers(job: str, case: Case, scattered: bool) -> Peers:
    peers: Peers = getattr(esn, job)(case)
    return peers | alone(job, case, scattered)


def imports() -> Peers:
    """Each in a new interpreter."""
    modules = {"NumPy": "numpy", "echoform": "echoform", "ReservoirPy": "reservoirpy.nodes"}
    return {
        name: partial(subprocess.check_call, [sys.executable, "-c", f"import {module}"])
        for name, module in modules.items()
    }
