"""The cheap first stage: a few trees that imitate the classifier, and clear the rows that are plainly benign."""

from dataclasses import dataclass

import numpy as np

from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.lessons import Lessons
from chameleon_trainer.recipe.scene import Flags

SHAPE = Shape(trees=4, depth=11, rate=1, sampled=1.0, monotone=False, step=2)  # most paths are far shorter
LOST = 0.01  # the share of the attacks' evidence that may be cleared
HIGHEST_LOW = 0.2  # whatever the lessons allow, since other traffic will differ
EAGER = 30  # how much more a suspicious row weighs, since clearing one is the worse mistake


@dataclass(frozen=True, eq=False)
class Sifter:
    trees: Trees
    low: float


def _share_below(scores: Floats, weights: Floats, share: float) -> float:
    """The highest score that has no more than this share of the weight below it."""
    order = np.argsort(scores, kind="stable")
    place = np.searchsorted(np.cumsum(weights[order], dtype=float), share * weights.sum(dtype=float))
    return float(scores[order[min(place, len(order) - 1)]])


def imitate(lessons: Lessons, scores: Floats, recorded: Flags, malicious: float, seed: int) -> Sifter:
    """`scores` are the classifier's, and `malicious` the threshold above which they are evidence.

    It takes every column, since picking some out of each row would cost more than it saves.
    """
    evidence = scores > malicious
    trees = grow(lessons.features, scores, lessons.weights * (1 + EAGER * scores), SHAPE, seed=seed)
    rough, low = trees(lessons.features), min(malicious / 2, HIGHEST_LOW)
    for attacks in (lessons.malicious & evidence & recorded, lessons.malicious & evidence):  # the rare must not be lost
        if attacks.any():
            low = min(low, 0.999 * _share_below(rough[attacks], lessons.weights[attacks], LOST))
    return Sifter(trees, low)
