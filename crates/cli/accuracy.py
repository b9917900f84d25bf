"""Scores the `echoform` command, with no options, on public data. See docs/reference/command.md."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean, median, pstdev
from typing import Any


def run(command: list[str], text: str = "") -> dict[str, Any]:
    done = subprocess.run([*command, "--json"], input=text, capture_output=True, text=True, check=True)
    return dict(json.loads(done.stdout))


def forecast(binary: str, history: list[float], horizon: int, seed: int = 0) -> dict[str, Any]:
    command = [binary, "forecast", "-", "--horizon", str(horizon), "--seed", str(seed)]
    return dict(run(command, "\n".join(map(str, history)))["columns"][0])


def mean_error(guesses: list[float], truth: list[float]) -> float:
    return fmean(abs(guess - value) for guess, value in zip(guesses, truth, strict=True))


def repeated(history: list[float], period: int, horizon: int) -> list[float]:
    return (history[-period:] * horizon)[:horizon]


def report(name: str, scores: list[float]) -> None:
    print(f"{name}: {scores[0]:.4g} at seed 0, median {median(scores):.4g}, {min(scores):.4g} to {max(scores):.4g}")


def classics(binary: str, folder: Path) -> None:
    def last_column(name: str) -> list[float]:
        return [float(line.split(",")[-1]) for line in (folder / name).read_text().split()[1:]]

    def laser_error(seed: int) -> float:
        pairs = zip(forecast(binary, laser[:5000], 100, seed)["forecast"], laser[5000:5100], strict=True)
        return float(fmean((guess - value) ** 2 for guess, value in pairs) ** 0.5 / pstdev(laser[5000:5100]))

    air, laser, seeds = last_column("Airline.csv"), last_column("santafe_laser.csv"), range(5)
    report("Airline", [mean_error(forecast(binary, air[:-24], 24, seed)["forecast"], air[-24:]) for seed in seeds])
    print(f"Airline, seasonal naive: {mean_error(repeated(air[:-24], 12, 24), air[-24:]):.4g}")
    report("Laser", [laser_error(seed) for seed in seeds])
    for name in ["JapaneseVowels", "ArrowHead"]:
        for method in ["bank", "ridge", "margin", "conceptors"]:
            files = [str(folder / f"{name}_{part}.ts") for part in ["TRAIN", "TEST"]]
            command = [binary, "classify", *files, "--method", method, "--seed"]
            report(f"{name}, {method}", [run([*command, str(seed)])["accuracy"] for seed in seeds])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="echoform")
    parser.add_argument("--data", type=Path, required=True, help="the folder with the data sets")
    arguments = parser.parse_args()
    classics(arguments.binary, arguments.data)
