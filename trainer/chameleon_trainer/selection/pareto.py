"""Select features by NSGA-II: the subsets that best trade a small network's error against size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.model_selection import GroupShuffleSplit
from threadpoolctl import threadpool_limits

from chameleon_sensor.errors import UserError
from chameleon_trainer.models.marquardt import Floats, fit_network
from chameleon_trainer.search.nsga2 import SubsetSearch
from chameleon_trainer.search.optimiser import Outcome, Trial
from chameleon_trainer.search.space import Point

FIT_ROWS = 3000
CHECK_ROWS = 9000
LEAST_SHARE = 0.1  # of the sample, for a rare label that a fair draw might miss altogether
# The balanced pick gives up at most this share of the error that the front can remove.
BALANCE = 0.03


class Subset(msgspec.Struct, frozen=True):
    columns: tuple[int, ...]
    error: float


class Front(msgspec.Struct, frozen=True):
    subsets: list[Subset]  # smallest first
    pick: Subset


@dataclass(frozen=True)
class NetworkError:
    """The objective: a network's mean squared error on rows that it was not fitted to."""

    fit: tuple[Floats, Floats]
    check: tuple[Floats, Floats]
    seed: int

    @classmethod
    def sampled(
        cls,
        features: Floats,
        labels: NDArray[Any],
        weights: NDArray[Any] | None,
        groups: NDArray[Any] | None,
        seed: int,
    ) -> NetworkError:
        random = np.random.default_rng(seed)
        fit, check = _halves(labels, groups, seed)
        share = float(np.mean(labels))
        if weights is None and not LEAST_SHARE <= share <= 1 - LEAST_SHARE:
            wanted = min(max(share, LEAST_SHARE), 1 - LEAST_SHARE)
            weights = np.where(labels, wanted / share, (1 - wanted) / (1 - share))
        fit, check = _draw(fit, FIT_ROWS, weights, random), _draw(check, CHECK_ROWS, weights, random)
        # Ranks scale to 0-1 without flattening byte counts, whose largest values dwarf the rest.
        drawn = np.nan_to_num(features[np.concatenate([fit, check])], nan=-np.inf)
        ranks = rankdata(drawn, axis=0)
        scaled = ((ranks - ranks.min(axis=0)) / np.ptp(ranks, axis=0).clip(1)).astype(np.float32)
        target = labels.astype(np.float32)
        return cls((scaled[: len(fit)], target[fit]), (scaled[len(fit) :], target[check]), seed)

    def __call__(self, point: Point) -> Outcome:
        columns = point["columns"]
        network = fit_network(self.fit[0][:, columns], self.fit[1], seed=self.seed)
        predicted = network.predict(self.check[0][:, columns]).clip(0, 1)
        return Outcome(-float(np.mean((predicted - self.check[1]) ** 2)), cost=len(columns))


def _halves(labels: NDArray[Any], groups: NDArray[Any] | None, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    groups = np.arange(len(labels)) if groups is None else groups
    if len(np.unique(groups)) > 1:
        splits = GroupShuffleSplit(50, test_size=0.5, random_state=seed)
        for fit, check in splits.split(labels, groups=groups):
            if all(0 < np.count_nonzero(labels[half]) < len(half) for half in (fit, check)):
                return fit, check
    raise UserError(
        "the rows cannot be split so that both parts hold both labels; each label needs rows in at least two groups"
    )


def _draw(
    rows: NDArray[np.intp], most: int, weights: NDArray[Any] | None, random: np.random.Generator
) -> NDArray[np.intp]:
    if weights is None:
        return random.permutation(rows)[:most]
    odds = weights[rows].astype(np.float64)
    return random.choice(rows, most, p=odds / odds.sum())


def subsets_of(trials: Iterable[Trial]) -> list[Subset]:
    return [Subset(tuple(trial.point["columns"]), -trial.outcome.fitness) for trial in trials]


def pareto_front(subsets: Iterable[Subset]) -> list[Subset]:
    """The subsets that no other beats on both size and error, smallest first."""
    front: list[Subset] = []
    for subset in sorted(subsets, key=lambda subset: (len(subset.columns), subset.error)):
        if not front or subset.error < front[-1].error:
            front.append(subset)
    return front


def balanced_pick(front: Sequence[Subset]) -> Subset:
    """The smallest subset that achieves all but `BALANCE` of the front's fall in error."""
    bar = front[-1].error + BALANCE * (front[0].error - front[-1].error)
    return next(subset for subset in front if subset.error <= bar)


def select_subsets(
    features: Floats,
    labels: NDArray[Any],
    *,
    weights: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    seed: int = 0,
    budget: int = 600,
    max_features: int | None = None,
) -> Front:
    """Try `budget` subsets of the columns against labels of 0 and 1.

    Rows are sampled in proportion to `weights`, and no group is both fitted and checked.
    """
    objective = NetworkError.sampled(features, labels, weights, groups, seed)
    search = SubsetSearch(features.shape[1], seed=seed, budget=budget, largest=max_features)
    with threadpool_limits(1):
        search.run(lambda points: [objective(point) for point in points])
    front = pareto_front(subsets_of(search.trials))
    return Front(front, balanced_pick(front))
