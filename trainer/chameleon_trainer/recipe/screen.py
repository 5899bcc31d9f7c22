"""The cheap first stage: a few trees that imitate the classifier, and settle the rows that are clear."""

from dataclasses import dataclass

import numpy as np

from chameleon_sensor.features.catalogue import NAMES
from chameleon_trainer.models.trees import Floats, Shape, Trees, grow
from chameleon_trainer.recipe.lessons import Lessons
from chameleon_trainer.recipe.scene import Flags

SHAPE = Shape(trees=8, depth=7, rate=0.9, sampled=1.0, monotone=False, step=2)
LOST = 0.025  # the share of the attacks' evidence that may be settled as benign
HIGHEST_LOW, HIGH = 0.1, 0.97  # whatever the lessons allow, since other traffic will differ
# A few rough trees would condemn some rare harmless things. So they condemn only a torrent of rows, where time matters.
VOLUME = [NAMES.index(name) for name in ("port_failures", "port_peers_minute", "peer_minute", "new_ports_quarter")]
TORRENT = 300
SURE = 0.99
EAGER = 30  # how much more a suspicious row weighs, since clearing one is the worse mistake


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
    torrent = (lessons.features[:, VOLUME].max(axis=1) > TORRENT) & (scores > SURE)
    targets = np.where(torrent, 1, np.minimum(scores, 0.5))
    weights = lessons.weights * (1 + EAGER * scores) * (1 + 2 * torrent)
    trees = grow(lessons.features, targets, weights, SHAPE, sorted({*columns, *VOLUME}), seed=seed)
    rough, low = trees(lessons.features), min(malicious / 2, HIGHEST_LOW)
    for attacks in (lessons.malicious & evidence & recorded, lessons.malicious & evidence):  # the rare must not be lost
        if attacks.any():
            low = min(low, 0.999 * _share_below(rough[attacks], lessons.weights[attacks], LOST))
    return Sifter(trees, low, HIGH)
