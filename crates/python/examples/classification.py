"""Tells cylinders, bells and funnels apart (Saito, 1994), and draws the result in classification.png."""

import numpy as np
from echoform import Classifier, metrics
from matplotlib import pyplot

SHAPES = ["bell", "cylinder", "funnel"]
rng, time = np.random.default_rng(0), np.arange(128)


def draw(shape: str) -> np.ndarray:
    start, length = rng.integers(16, 33), rng.integers(32, 97)
    phase = (time - start) / length
    outline = {"bell": phase, "cylinder": np.ones_like(phase), "funnel": 1 - phase}[shape] * (
        (phase >= 0) & (phase <= 1)
    )
    return np.asarray((6 + rng.normal()) * outline + rng.normal(size=len(time)))


labels = np.array(SHAPES * 110)
cases = np.array([draw(shape) for shape in labels])
predicted = Classifier(random_state=0).fit(cases[:30], labels[:30]).predict(cases[30:])
print(f"From 30 examples, {metrics.accuracy(labels[30:], predicted):.1%} of 300 new cases are right.")

figure, axes = pyplot.subplots(1, 4, figsize=(12, 3), layout="constrained")
for ax, shape in zip(axes, SHAPES, strict=False):
    ax.plot(cases[labels == shape][:3].T, linewidth=0.8)
    ax.set(title=shape, xlabel="step")
counts = metrics.confusion(labels[30:], predicted)
axes[3].imshow(counts, cmap="Blues", vmax=2 * counts.max())
for (row, column), count in np.ndenumerate(counts):
    axes[3].text(column, row, count, ha="center", va="center")
axes[3].set(xticks=range(3), xticklabels=SHAPES, yticks=range(3), yticklabels=SHAPES, xlabel="predicted", ylabel="true")
figure.savefig("classification.png")
