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
BINS = 64
# Where the direction is plain, the trees are held to it, which carries over to devices that they never saw.
RISING = frozenset({
    "failed", "login_port", "device_burst", "dead_minute", "sent_burst", "port_lateness", "port_absence", "port_burst",
    "port_peers_minute", "port_dead_minute", "port_dead_quarter", "port_dead_hours", "port_dead_share",
    "shape_lateness", "peer_lateness", "peer_new_ports", "endpoint_lateness", "endpoint_absence",
})  # fmt: skip
FALLING = frozenset({"inbound", "lan_peer", "broadcast", "upkeep_port", "messaging_port", "outage", "friends_usual"})


@dataclass(frozen=True)
class Shape:
    trees: int
    depth: int
    rate: float
    sampled: float = 0.4  # how many columns each split may choose from, as a share of the catalogue
    monotone: bool = True
    step: float = 0  # the most that one leaf may move the log-odds; 0 sets no limit

    @property
    def cost(self) -> int:
        """Comparisons for one row."""
        return self.trees * self.depth


@dataclass(frozen=True, eq=False)
class Trees:
    booster: "Booster"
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
    data = xgboost.QuantileDMatrix(rows, targets, weight=weights, base_margin=margin, max_bin=BINS, nthread=1)
    settings = {
        "objective": "binary:logistic",
        "max_depth": shape.depth,
        "eta": shape.rate,
        "colsample_bynode": min(shape.sampled * len(NAMES) / len(columns), 1),
        "monotone_constraints": tuple(_direction(column) * shape.monotone for column in columns),
        "max_delta_step": shape.step,
        "max_bin": BINS,
        "min_child_weight": 2,
        "reg_lambda": 10,
        "nthread": 1,  # sums, and so splits, would depend on the number of cores
        "seed": seed,
    }
    if margin is not None:
        settings |= {"base_score": 0.5, "gamma": 8}  # and only what is worth changing
    return Trees(xgboost.train(settings, data, shape.trees), tuple(columns))
