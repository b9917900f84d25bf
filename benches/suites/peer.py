"""Tunes a ReservoirPy model with Optuna for a given CPU time, and predicts with it.

Standard input is one JSON request. A record in it is a system's inputs at every step, of which an autonomous system
has none, and its outputs at the first steps. The reply has the remaining outputs of each test, up to any divergence.

As in echoform, the data are standardised, a node has ten connections, and the readout also sees the reservoir's
input. The weights are drawn once and rescaled. Drawing them and refitting the winner are free of charge.
"""

import json
import sys
import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray
from reservoirpy.mat_gen import normal
from reservoirpy.nodes import Reservoir, Ridge
from scipy.linalg import LinAlgWarning

Array = NDArray[np.float64]
Settings = dict[str, Any]

IN_DEGREE = 10
HELD_OUT = 0.2
ORIGINS, HORIZON, HISTORY = 4, 200, 200
# In standard deviations.
DIVERGED = 100.0
LOG_RANGES = {
    "radius": (0.01, 1.4),
    "leak": (0.05, 1.0),
    "input_scale": (0.01, 3.0),
    "bias_scale": (0.03, 3.0),
    "ridge": (1e-12, 1e-1),
}
# A short search would otherwise have only random draws to choose from.
FIRST_TRIAL = {"radius": 0.4, "leak": 1.0, "input_scale": 0.3, "bias_scale": 1.0, "ridge": 1e-8, "feedback": True}


@dataclass
class Weights:
    recurrent: Any
    drive: Array
    bias: Array


class Model:
    """Predicts each output from the present input and, with feedback, the output before it."""

    def __init__(self, weights: Weights, at: Settings, inputs: Array, outputs: Array) -> None:
        self.fed_back = outputs.shape[1] if at["feedback"] else 0
        drive = self.drive(inputs, outputs)
        self.reservoir = Reservoir(
            W=at["radius"] * weights.recurrent,
            Win=at["input_scale"] * weights.drive[:, : drive.shape[1]],
            bias=at["bias_scale"] * weights.bias,
            lr=at["leak"],
        )
        features = np.hstack([self.reservoir.run(drive), drive])
        self.readout = Ridge(ridge=at["ridge"]).fit(features, outputs[1:], warmup=min(HISTORY, len(drive) // 10))

    def drive(self, inputs: Array, outputs: Array) -> Array:
        return np.hstack([inputs[1 : len(outputs)], outputs[:-1, : self.fed_back]])

    def predict(self, inputs: Array, known: Array) -> Array:
        self.reservoir.reset()
        self.reservoir.run(self.drive(inputs, known))
        outputs = [known[-1]]
        for present in inputs[len(known) :]:
            drive = np.concatenate([present, outputs[-1][: self.fed_back]])
            output = self.readout.step(np.concatenate([self.reservoir.step(drive), drive]))
            if not np.abs(output).max() < DIVERGED:
                break
            outputs.append(output)
        return np.array(outputs)[1:]


def validation_loss(weights: Weights, at: Settings, inputs: Array, outputs: Array) -> float:
    """On the end of the data: the log of a plant's RMSE, or the mean log of a forecast's errors, capped at 1."""
    split = len(outputs) - round(HELD_OUT * len(outputs))
    model = Model(weights, at, inputs[:split], outputs[:split])

    def errors(origin: int, horizon: int) -> Array:
        first, result = max(origin - HISTORY, 0), np.full(horizon, DIVERGED)
        run = model.predict(inputs[first : origin + horizon], outputs[first:origin])
        result[: len(run)] = np.sqrt(np.mean((run - outputs[origin : origin + len(run)]) ** 2, axis=1))
        return result

    if inputs.shape[1]:
        return float(np.log(np.mean(errors(split, len(outputs) - split) ** 2)) / 2)
    horizon = min(HORIZON, (len(outputs) - split) // 2)
    origins = np.linspace(split, len(outputs) - horizon, ORIGINS).astype(int)
    return float(np.mean(np.log(np.clip([errors(origin, horizon) for origin in origins], 1e-16, 1.0))))


def search(weights: Weights, inputs: Array, outputs: Array, seconds: float, seed: int) -> optuna.Study:
    """Starts trials until the time is spent."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32))
    study.enqueue_trial(FIRST_TRIAL)
    end = time.process_time() + seconds
    while True:
        trial = study.ask()
        at: Settings = {name: trial.suggest_float(name, *bounds, log=True) for name, bounds in LOG_RANGES.items()}
        at["feedback"] = trial.suggest_categorical("feedback", [True, False] if inputs.shape[1] else [True])
        try:
            study.tell(trial, validation_loss(weights, at, inputs, outputs))
        except np.linalg.LinAlgError:
            study.tell(trial, float(np.log(DIVERGED)))
        if time.process_time() >= end:
            return study


def answer(training: list[Any], tests: list[list[Any]], nodes: int, seconds: float, seed: int) -> dict[str, Any]:
    def arrays(record: list[Any]) -> list[Array]:
        return [np.reshape(series["values"], series["shape"]) for series in record]

    scalings = [(series.mean(axis=0), series.std(axis=0)) for series in arrays(training)]

    def standardised(record: list[Any]) -> list[Array]:
        pairs = zip(arrays(record), scalings, strict=True)
        return [(series - mean) / np.where(scale > 0, scale, 1.0) for series, (mean, scale) in pairs]

    inputs, outputs = standardised(training)
    rng = np.random.default_rng(seed)
    weights = Weights(
        normal(nodes, nodes, sr=1.0, connectivity=IN_DEGREE / nodes, seed=rng),
        rng.uniform(-1.0, 1.0, (nodes, inputs.shape[1] + outputs.shape[1])),
        rng.uniform(-1.0, 1.0, nodes),
    )
    start = time.process_time()
    study = search(weights, inputs, outputs, seconds, seed)
    fit = {"seconds": time.process_time() - start, "recipe": study.best_params | {"trials": len(study.trials)}}
    model, (mean, scale) = Model(weights, study.best_params, inputs, outputs), scalings[1]
    predictions = [(mean + scale * model.predict(*standardised(test))).ravel().tolist() for test in tests]
    return {"fit": fit, "predictions": predictions}


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=LinAlgWarning):
        print(json.dumps(answer(**json.load(sys.stdin))))
