"""Keep the features whose importance to an ensemble is above the mean."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from xgboost import Booster


def booster_importance(booster: Booster, measure: str = "gain") -> NDArray[np.float64]:
    """Each column's `measure`, by default its mean gain per split, as a share of the total. Unused columns get 0."""
    gains = booster.get_score(importance_type=measure)
    names = booster.feature_names or [f"f{index}" for index in range(booster.num_features())]
    importance = np.array([gains.get(name, 0.0) for name in names], dtype=np.float64)
    return importance / (importance.sum() or 1.0)


def above_mean(importance: ArrayLike) -> list[int]:
    """Column indices, most important first. If all are equally important, all are kept."""
    values = np.asarray(importance, dtype=np.float64)
    order = np.argsort(-values, kind="stable")
    kept: list[int] = order[values[order] > values.mean()].tolist() or order.tolist()
    return kept
