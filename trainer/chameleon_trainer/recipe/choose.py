"""Chooses the trees' shape and their features, on groups that the candidates were not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_curve

from chameleon_trainer.models.trees import EVERY_COLUMN, Floats, Shape, Trees, grow
from chameleon_trainer.recipe.lessons import Lessons
from chameleon_trainer.recipe.progress import tell, watched
from chameleon_trainer.search.optimiser import Outcome
from chameleon_trainer.search.space import Range
from chameleon_trainer.search.swarm import Swarm
from chameleon_trainer.selection.importance import above_mean, booster_importance
from chameleon_trainer.selection.pareto import select_subsets

Method = Literal["pso", "nsga2", "all"]

# These cost 10 to 20 us a row, and behind the screen only a few rows in a hundred reach them.
AFFORDABLE = {"trees": Range(260, 320, step=20), "depth": Range(9, 10, step=1), "rate": Range(0.14, 0.2, step=0.02)}
# Rare harmless patterns need small leaves. Where the trees are already sure, an unlimited step in one would overshoot.
CLASSIFIER = Shape(trees=0, depth=0, rate=0, sampled=0.25, damping=1, least_leaf=0.1, pruning=1.5, step=1)
STRICTNESS = 10  # how much more a benign row weighs in the fitness, since only high scores lead to an alert
PARTICLES = 4
TIE = 0.002  # of F1; within it, the cheaper model wins
MATCH = 0.012  # and a list matches all features; two fits on the same ones can differ by about as much
# Shares of the total gain to try doing without. F1 cannot see the rare harmless cases that some weak features are for.
DROPPED = 0.025, 0.01, 0


@dataclass(frozen=True)
class Choice:
    shape: Shape
    columns: tuple[int, ...]
    above_mean: int  # how many of the columns the method itself chose
    f1: float  # on left-out groups, with these columns
    f1_all: float  # and with all

    @property
    def strongest(self) -> tuple[int, ...]:
        """The autoencoder's columns. Weaker ones only add noise to its error."""
        return self.columns[: max(self.above_mean, 12)]


def best_f1(lessons: Lessons, scores: Floats) -> float:
    """Weighted F1 at the threshold that suits the scores best."""
    weights = lessons.weights * np.where(lessons.malicious, 1, STRICTNESS)
    precision, recall, _ = precision_recall_curve(lessons.malicious, scores, sample_weight=weights)
    return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)))


def importance(trees: Trees) -> NDArray[np.float64]:
    """By total gain. The mean gain would flatter a column that one split used."""
    return booster_importance(trees.booster, "total_gain")


def corrective_columns(inherited: tuple[int, ...], on_every_column: Trees) -> tuple[int, ...]:
    """An ancestor's, and any others of above-mean importance to a correction."""
    gains = importance(on_every_column)
    return tuple(dict.fromkeys([*inherited, *(above_mean(gains) if gains.any() else ())]))


class _Trials:
    def __init__(self, training: Lessons, left_out: Lessons, seed: int) -> None:
        self.training, self.left_out, self.seed = training, left_out, seed
        self.tried: dict[tuple[Shape, tuple[int, ...]], tuple[float, Trees]] = {}

    def __call__(self, shape: Shape, columns: Sequence[int] = EVERY_COLUMN) -> tuple[float, Trees]:
        key, training = (shape, tuple(sorted(columns))), self.training
        if key not in self.tried:
            trees = grow(training.features, training.malicious, training.tempered, *key, seed=self.seed)
            self.tried[key] = best_f1(self.left_out, trees(self.left_out.features)), trees
        return self.tried[key]


def _search(trials: _Trials, seed: int, budget: int) -> Shape:
    swarm = Swarm(AFFORDABLE, seed=seed, budget=budget, particles=min(PARTICLES, budget), tolerance=TIE)
    for points in watched(iter(swarm.ask, []), "Searching with the swarm", "rounds"):
        shapes = [replace(CLASSIFIER, **point) for point in points]
        swarm.tell([Outcome(fitness=trials(shape)[0], cost=shape.cost) for shape in shapes])
    return replace(CLASSIFIER, **swarm.best.point)


def _front_pick(lessons: Lessons, seed: int, budget: int) -> list[int]:
    tell("Searching with NSGA-II")
    balance = lessons.weights[~lessons.malicious].sum() / lessons.weights[lessons.malicious].sum()
    weights = lessons.weights * np.where(lessons.malicious, balance, 1)
    front = select_subsets(
        np.log1p(lessons.features),
        lessons.malicious,
        weights=weights,
        groups=lessons.scene,
        seed=seed,
        budget=50 * budget,
    )
    return list(front.pick.columns)


def choose(training: Lessons, left_out: Lessons, method: Method, seed: int, budget: int) -> Choice:
    """The method's features, and as many of the next most important as it takes to match all of them."""
    trials = _Trials(training, left_out, seed)
    shape = _search(trials, seed, budget)
    f1_all, trees = trials(shape)
    gains = importance(trees)
    if method == "all":
        return Choice(shape, EVERY_COLUMN, len(EVERY_COLUMN), f1_all, f1_all)
    first = above_mean(gains) if method == "pso" else _front_pick(training, seed, budget)
    ranked = list(dict.fromkeys([*first, *np.argsort(gains, kind="stable")[::-1].tolist()]))
    beyond = np.cumsum(gains[ranked][::-1])[::-1]  # the gain of each column and all that rank below it
    for share in watched(DROPPED, "Selecting features", "lists"):
        columns = tuple(ranked[: max(int(np.count_nonzero(beyond > share)), len(first))])
        f1, _ = trials(shape, columns)
        if f1 >= f1_all - MATCH:
            break
    return Choice(shape, columns, len(first), f1, f1_all)
