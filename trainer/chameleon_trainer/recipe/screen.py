"""The cheap first stage: a few trees that imitate the classifier, and settle the rows that are clear."""

from dataclasses import dataclass

import numpy as np

from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.lessons import Lessons
from chameleon_trainer.recipe.scene import Flags

SHAPE = Shape(trees=10, depth=6, rate=0.8, sampled=1.0, monotone=False)
LOST = 0.004  # the share of the attacks' evidence that may be settled as benign
DOUBTFUL = 0.0002  # the share of what is settled as malicious that the classifier may not have counted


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
    trees = grow(lessons.features, scores, lessons.weights * (1 + 4 * scores), SHAPE, columns, seed=seed)
    rough, evidence = trees(lessons.features), scores > malicious
    low = malicious / 2
    for attacks in (lessons.malicious & evidence & recorded, lessons.malicious & evidence):  # the rare must not be lost
        if attacks.any():
            low = min(low, 0.999 * _share_below(rough[attacks], lessons.weights[attacks], LOST))
    allowed = DOUBTFUL * lessons.weights[evidence].sum() / lessons.weights[~evidence].sum()
    high = max(-1.001 * _share_below(-rough[~evidence], lessons.weights[~evidence], allowed), 0.98)
    return Sifter(trees, low, min(high, 1.0))
