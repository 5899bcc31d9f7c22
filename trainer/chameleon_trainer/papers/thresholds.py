"""Every threshold of a score at once: the sweep, its best point and the ROC curve."""

from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_curve

Values = NDArray[np.floating]
STEPS = 101


class Step(msgspec.Struct, frozen=True):
    threshold: float  # a score of at least this is an attack
    f1: float
    recall: float
    false_positive_rate: float


@dataclass(frozen=True)
class Sweep:
    thresholds: Values  # falling
    f1: Values
    recall: Values
    false_positive_rate: Values

    @classmethod
    def of(cls, labels: NDArray[np.bool_], scores: Values, weights: Values | None = None) -> Sweep:
        false, recall, thresholds = (
            v[1:] for v in roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
        )
        share = np.average(labels, weights=weights)
        return cls(thresholds, 2 * share * recall / (share * (1 + recall) + (1 - share) * false), recall, false)

    def _step(self, index: int) -> Step:
        columns = (self.thresholds, self.f1, self.recall, self.false_positive_rate)
        return Step(*(float(column[index]) for column in columns))

    @property
    def best(self) -> Step:
        return self._step(int(self.f1.argmax()))

    @property
    def area(self) -> float:
        return float(np.trapezoid(np.append(0, self.recall), np.append(0, self.false_positive_rate)))

    def steps(self) -> list[Step]:
        """Points evenly spaced along the ROC curve, and the best one."""
        along = self.recall + self.false_positive_rate
        indices = np.searchsorted(along, np.linspace(0, along[-1], STEPS))
        return [self._step(index) for index in np.union1d(indices, self.f1.argmax()).tolist()]
