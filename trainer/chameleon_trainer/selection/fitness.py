"""The swarm's objective: the F1 of an ensemble with a point's settings, on fixed folds."""

import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import Fold
from chameleon_trainer.search.optimiser import Outcome, winner
from chameleon_trainer.search.space import Point
from chameleon_trainer.selection.ensembles import ENSEMBLES, Ensemble, resampled
from chameleon_trainer.selection.measures import measure

FEWEST_TREES, MOST_TREES = 50, 1000
TREES_AT_ONCE = 25
TIE, SAMPLE_TIE = 0.0001, 0.0005  # differences in F1 that are not worth a dearer model
CHECK_ROWS = 30_000  # a sample is checked on this many rows, or on as many as it has

# Each objective's rows, resampled and binned once. XGBoost's matrices are not shared between threads.
_prepared: WeakKeyDictionary[EnsembleF1, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class EnsembleF1:
    """Trains on the first `rows` of each fold's training part.

    A point without `trees` has its count read off one run, which stops once half as many trees again have
    gained nothing. A point with `test_share` is scored on that share's own random split.
    """

    table: Table
    folds: list[Fold]
    fixed: Point  # the ensemble, and settings that are not searched
    seed: int
    tolerance: float = 0.0
    price: float = 0.0  # the F1 that 1000 comparisons for each row must earn
    fewest_trees: int = FEWEST_TREES

    def __call__(self, point: Point) -> Outcome:
        settings = self.fixed | point
        folds = self._samples(settings)
        truths = [self.table.labels[fold.check] for fold in folds]
        ensembles = [self._ensemble(number, fold, settings) for number, fold in enumerate(folds)]

        counts = [settings["trees"]] if "trees" in settings else range(self.fewest_trees, MOST_TREES + 1, TREES_AT_ONCE)
        tolerance = SAMPLE_TIE if settings.get("rows", len(self.table)) < len(self.table) else self.tolerance
        curve: list[Outcome] = []
        for trees in counts:
            predicted = [ensemble.grow(trees) for ensemble in ensembles]
            f1 = measure(np.concatenate(truths), np.concatenate(predicted)).f1 or 0.0
            cost = trees * ensembles[0].depth()
            by_fold = tuple(measure(*pair).f1 or 0.0 for pair in zip(truths, predicted, strict=True))
            curve.append(Outcome(f1 - self.price * cost / 1000, cost, by_fold, {"trees": trees, "f1": f1}))
            best = curve[winner(curve, tolerance)]
            enough = max(1.5 * best.found["trees"], best.found["trees"] + 2 * TREES_AT_ONCE)
            if trees >= enough:
                break
        return best

    def _samples(self, settings: Point) -> list[Fold]:
        folds = self.folds
        if "test_share" in settings:
            checked = round(settings["test_share"] * len(self.table))
            check, fit = np.split(np.random.default_rng([self.seed, checked]).permutation(len(self.table)), [checked])
            folds = [Fold(fit, check)]
        rows = settings.get("rows", len(self.table))
        if rows >= len(self.table):
            return folds
        return [Fold(fold.fit[:rows], fold.check[: max(rows, CHECK_ROWS)]) for fold in folds]

    def _ensemble(self, number: int, fold: Fold, settings: Point) -> Ensemble:
        kind, features, labels = ENSEMBLES[settings["ensemble"]], self.table.features, self.table.labels
        kept = {} if "test_share" in settings else _prepared.setdefault(self, {})
        key = (threading.get_ident(), number, len(fold.fit), settings["resample"])
        if key not in kept:
            kept[key] = kind.prepare(*resampled(features[fold.fit], labels[fold.fit], settings["resample"], self.seed))
        return kind(kept[key], features[fold.check], settings, self.seed)
