"""The Pareto front, and a detector's ROC curve and threshold sweep, as PNG images."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from chameleon_trainer.papers.detector import Detector
from chameleon_trainer.selection.by_nsga2 import ParetoSelection


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()


def plot_front(selection: ParetoSelection) -> bytes:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    tried = [(trial.outcome.cost, -trial.outcome.fitness) for trial in selection.trace]
    axes.plot(*zip(*tried, strict=True), ".", color="0.8", label="subsets tried")
    axes.plot(
        [len(row.features) for row in selection.front],
        [row.error for row in selection.front],
        "o-",
        label="Pareto front",
    )
    axes.plot(len(selection.pick.features), selection.pick.error, "*", markersize=16, label="balanced pick")
    axes.set(xlabel="features", ylabel="the network's mean squared error")
    axes.set_ylim(0, 1.5 * selection.front[0].error or 1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return _png(figure)


def plot_detector(detector: Detector) -> bytes:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    roc, sweep = figure.subplots(1, 2)
    for name, detection in (("alone", detector.alone), ("with trees", detector.with_trees)):
        steps = detection.test_sweep
        false, recall = [0, *(step.false_positive_rate for step in steps)], [0, *(step.recall for step in steps)]
        roc.plot(false, recall, label=f"{name}, area {detection.test_area:.3f}")
    chosen = [detector.alone.test, detector.with_trees.test]
    roc.plot(
        [m.false_positive_rate for m in chosen], [m.recall for m in chosen], "k*", label="threshold from training data"
    )
    roc.set(title="ROC curve on the test rows", xlabel="false-positive rate", ylabel="recall")
    roc.legend(loc="lower right")

    steps = detector.alone.test_sweep
    for name, field in (("F1", "f1"), ("recall", "recall"), ("false-positive rate", "false_positive_rate")):
        sweep.plot([step.threshold for step in steps], [getattr(step, field) for step in steps], label=name)
    sweep.set_xscale("log")
    sweep.set(title="Threshold sweep, autoencoder alone", xlabel="L1 distance")
    sweep.legend()
    return _png(figure)
