"""Morphs between two sines and far beyond them (Jaeger, 2014), and draws the run in conceptor_morph.png."""

import numpy as np
from echoform import PatternMemory
from matplotlib import pyplot

PERIODS = {"fast": 8.83, "slow": 9.83}
memory = PatternMemory(nodes=100, random_state=1)
memory.fit({name: np.sin(2 * np.pi * np.arange(1500) / period) for name, period in PERIODS.items()})

mix = np.linspace(-2, 3, 500)
signal = memory.generate_morph({"fast": 1 - mix, "slow": mix})
rises = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
periods = np.diff(rises + signal[rises] / (signal[rises] - signal[rises + 1]))
print(f"Loaded with periods of 8.83 and 9.83, the memory plays those from {periods[0]:.2f} to {periods[-1]:.2f}.")

figure, axes = pyplot.subplot_mosaic("rr;ps", figsize=(10, 5), layout="constrained")
axes["r"].plot(mix, signal, linewidth=0.8)
axes["r"].set(xlabel="weight of the slow conceptor", ylabel="output")
axes["p"].plot(mix[(rises[1:] + rises[:-1]) // 2], periods, label="generated")
axes["p"].plot([0, 1], list(PERIODS.values()), "ko", label="loaded")
axes["p"].set(xlabel="weight of the slow conceptor", ylabel="period")
axes["p"].legend()
for name, conceptor in memory.conceptors_.items():
    conceptor.plot(axes["s"], label=name)
axes["s"].legend()
figure.savefig("conceptor_morph.png")
