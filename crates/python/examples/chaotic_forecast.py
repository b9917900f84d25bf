"""Forecasts the Lorenz system, and draws the forecast beside the truth in chaotic_forecast.png."""

import numpy as np
from echoform import Forecaster, datasets, metrics
from matplotlib import pyplot

# The sampling interval times the largest Lyapunov exponent.
LYAPUNOV_TIMES_PER_STEP = 0.02 * 0.9056

series = datasets.lorenz63(7000, random_state=1)
history, truth = series[:5000], series[5000:]
future = Forecaster(nodes=300, random_state=7).fit(history).forecast(history, len(truth))
valid = metrics.valid_time(truth, future, dt=LYAPUNOV_TIMES_PER_STEP)
print(f"The forecast is valid for {valid:.1f} Lyapunov times.")

figure, axes = pyplot.subplot_mosaic("xa;ya;za", width_ratios=[2, 1], figsize=(11, 4.5), layout="constrained")
time = LYAPUNOV_TIMES_PER_STEP * np.arange(len(truth))
for channel, name in enumerate("xyz"):
    axes[name].plot(time, truth[:, channel], color="0.6", label="truth")
    axes[name].plot(time, future[:, channel], linewidth=1, label="forecast")
    axes[name].axvline(valid, color="k", linestyle=":")
    axes[name].set_ylabel(name)
axes["z"].set_xlabel("Lyapunov times")
axes["x"].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
axes["a"].plot(future[:, 0], future[:, 2], linewidth=0.5)
axes["a"].set(xlabel="x", ylabel="z", title="The forecast stays on the attractor")
figure.savefig("chaotic_forecast.png")
