"""The cheap first stage: a few trees that imitate the classifier, and settle the rows that are clear."""

from dataclasses import dataclass

import numpy as np

from chameleon_sensor.features.catalogue import NAMES
from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.lessons import Lessons
from chameleon_trainer.recipe.scene import Flags

SHAPE = Shape(trees=8, depth=7, rate=0.9, sampled=1.0, monotone=False, step=2)
LOST = 0.004  # the share of the attacks' evidence that may be settled as benign
DOUBTFUL = 0.002  # how much may be wrongly settled as malicious, as a share of all evidence
HIGHEST_LOW, LOWEST_HIGH = 0.08, 0.92  # whatever the lessons allow, since other traffic will differ
VOLUME = [NAMES.index("port_count"), NAMES.index("new_ports_quarter")]


@dataclass(frozen=True, eq=False)
class Sifter:
    trees: Trees
    low: float
    high: float


def _share_below(scores: Floats, weights: Floats, share: float) -> float:
    """The highest score that has no more than this share of the weight below it."""
    order = np.argsort(scores, kind="stable")
    place = np.searchsorted(np.cumsum(weights[order], dtype=float), share * weights.sum(dtype=float))
    return float(scores[order[min(place, len(order) - 1)]])


def imitate(
    lessons: Lessons, scores: Floats, recorded: Flags, columns: tuple[int, ...], malicious: float, seed: int
) -> Sifter:
    """`scores` are the classifier's, and `malicious` the threshold above which they are evidence."""
    evidence = scores > malicious
    # Time goes where the rows are many, so the screen must be sure of attacks that have gone on for long.
    volume = 1 + evidence * np.minimum(lessons.features[:, VOLUME].sum(axis=1), 2000) / 300
    trees = grow(lessons.features, scores, lessons.weights * (1 + 4 * scores) * volume, SHAPE, columns, seed=seed)
    rough, low = trees(lessons.features), min(malicious / 2, HIGHEST_LOW)
    for attacks in (lessons.malicious & evidence & recorded, lessons.malicious & evidence):  # the rare must not be lost
        if attacks.any():
            low = min(low, 0.999 * _share_below(rough[attacks], lessons.weights[attacks], LOST))
    harmless = ~evidence & ~lessons.malicious
    allowed = DOUBTFUL * lessons.weights[evidence].sum() / lessons.weights[harmless].sum()
    high = max(-1.001 * _share_below(-rough[harmless], lessons.weights[harmless], allowed), LOWEST_HIGH)
    return Sifter(trees, low, min(high, 1.0))
