"""The gateway's boosted trees, on columns of the feature catalogue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chameleon_sensor.features.catalogue import NAMES

if TYPE_CHECKING:
    from xgboost import Booster

Floats = NDArray[np.float32]

EVERY_COLUMN = tuple(range(len(NAMES)))
# Where the direction is plain, the trees are held to it, which carries over to devices that they never saw.
# Holding them on rates and counts too would leave no room for the harmless exceptions.
RISING = frozenset({
    "login_port", "since_join", "since_outage", "port_absence", "storm_lateness", "pace_lateness", "shape_lateness",
    "network_lateness", "endpoint_absence", "lookup_lead", "source_lateness",
})  # fmt: skip
FALLING = frozenset({"inbound", "broadcast", "outage"})


@dataclass(frozen=True)
class Shape:
    trees: int
    depth: int
    rate: float
    sampled: float = 0.4  # how many columns each split may choose from, as a share of the catalogue
    monotone: bool = True
    damping: float = 10  # the weight of evidence at which a leaf moves half as far as the evidence asks
    least_leaf: float = 1  # the weight of evidence that a leaf must have
    pruning: float = 0  # the least that a split must gain
    step: float = 0  # the most that one leaf may move the log-odds; 0 sets no limit
    bins: int = 64

    @property
    def cost(self) -> int:
        """Comparisons for one row."""
        return self.trees * self.depth


@dataclass(frozen=True, eq=False)
class Trees:
    booster: Booster
    columns: tuple[int, ...]

    def __call__(self, features: Floats, margin: Floats | None = None) -> Floats:
        scores: Floats = self.booster.inplace_predict(features.take(self.columns, axis=1), base_margin=margin)
        return scores


def _direction(column: int) -> int:
    name = NAMES[column] if column < len(NAMES) else ""  # a study may add columns of its own
    return (name in RISING) - (name in FALLING)


def grow(
    features: Floats,
    targets: ArrayLike,
    weights: ArrayLike,
    shape: Shape,
    columns: Sequence[int] = EVERY_COLUMN,
    *,
    seed: int = 0,
    margin: Floats | None = None,
) -> Trees:
    """Targets run from 0 to 1. With a `margin`, the trees learn only what to add to it."""
    import xgboost

    rows = features.take(columns, axis=1)
    data = xgboost.QuantileDMatrix(rows, targets, weight=weights, base_margin=margin, max_bin=shape.bins, nthread=1)
    settings = {
        "objective": "binary:logistic",
        "max_depth": shape.depth,
        "eta": shape.rate,
        "colsample_bynode": min(shape.sampled * len(NAMES) / len(columns), 1),
        "monotone_constraints": tuple(_direction(column) * shape.monotone for column in columns),
        "max_delta_step": shape.step,
        "max_bin": shape.bins,
        "min_child_weight": shape.least_leaf,
        "reg_lambda": shape.damping,
        "gamma": shape.pruning,
        "nthread": 1,  # sums, and so splits, would depend on the number of cores
        "seed": seed,
    }
    if margin is not None:
        settings["base_score"] = 0.5
    return Trees(xgboost.train(settings, data, shape.trees), tuple(columns))
