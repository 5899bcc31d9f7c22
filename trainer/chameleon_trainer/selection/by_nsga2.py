"""Selection by NSGA-II on a table, with a random forest to choose among the finalists and to judge the choice."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import Fold, make_folds
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.nsga2 import SubsetSearch
from chameleon_trainer.search.optimiser import Optimiser, Outcome, Rounds, Trial, winner
from chameleon_trainer.search.space import Point
from chameleon_trainer.selection.by_swarm import search_folds
from chameleon_trainer.selection.measures import Verdict, judge
from chameleon_trainer.selection.pareto import NetworkError, Subset, balanced_pick, pareto_front, subsets_of

POLISH_ROWS = 10_000
POLISH_TREES = 10
POLISH_TIE = 0.0002


class ParetoSettings(msgspec.Struct, frozen=True):
    budget: int = 600
    population: int = 30
    max_features: int | None = None
    distinct: bool = True
    polish: bool = False
    folds: int = 10
    trees: int = 50  # in the verdict's forest


class FrontRow(msgspec.Struct, frozen=True):
    features: list[str]
    error: float


class ParetoSelection(msgspec.Struct, frozen=True):
    features: list[str]
    pick: FrontRow  # the balanced pick, which is `features` unless polishing changed it
    front: list[FrontRow]
    trace: list[Trial]
    polish_trace: list[Trial]


def _forest(trees: int, seed: int, fit: Table, check: Table, classes: bool) -> NDArray[Any]:
    forest = RandomForestClassifier(trees, random_state=seed).fit(fit.features, fit.classes if classes else fit.labels)
    return np.asarray(forest.predict(check.features))


@dataclass(frozen=True)
class ForestAccuracy:
    """A small forest's accuracy on a sample: the mean of that for the label and that for the classes."""

    table: Table
    folds: list[Fold]
    seed: int

    def __call__(self, point: Point) -> Outcome:
        table = self.table.columns([self.table.names[column] for column in point["columns"]])
        attack = np.bincount(table.classes, table.labels) > np.bincount(table.classes) / 2
        scores = []
        for fold in self.folds:
            check = table.rows(fold.check[: 2 * POLISH_ROWS])
            predicted = _forest(POLISH_TREES, self.seed, table.rows(fold.fit[:POLISH_ROWS]), check, classes=True)
            scores.append(float(np.mean(predicted == check.classes) + np.mean(attack[predicted] == check.labels)) / 2)
        return Outcome(float(np.mean(scores)), len(point["columns"]), tuple(scores))


class Polish(Optimiser):
    """From the best of `starts`, adds the best column and drops the worst, until that gains nothing."""

    def __init__(self, starts: list[Subset], width: int, largest: int, budget: int) -> None:
        super().__init__(budget, POLISH_TIE)
        self.starts = starts
        self.width = width
        self.largest = largest

    def rounds(self) -> Rounds:
        yield [{"columns": list(subset.columns)} for subset in self.starts]
        before = None
        while before != (held := set(self.best.point["columns"])):
            before = held
            larger = [{"columns": sorted(held | {column})} for column in range(self.width) if column not in held]
            if larger:
                held = set(larger[winner((yield larger))]["columns"])
            yield [{"columns": sorted(held - {column})} for column in held if len(held) > 1]

    @property
    def best(self) -> Trial:
        allowed = [trial for trial in self.trials if trial.outcome.cost <= self.largest]
        return allowed[winner((trial.outcome for trial in allowed), self.tolerance)]


def select_by_nsga2(table: Table, settings: ParetoSettings, evaluator: Evaluator, seed: int) -> ParetoSelection:
    def named(subset: Subset) -> FrontRow:
        return FrontRow([table.names[column] for column in subset.columns], subset.error)

    width = len(table.names)
    search = SubsetSearch(
        width,
        seed=seed,
        budget=settings.budget,
        population=settings.population,
        largest=settings.max_features,
        distinct=settings.distinct,
    )
    evaluator.search(search, NetworkError.sampled(table.features, table.labels, None, table.groups, seed))
    front = pareto_front(subsets_of(search.trials))
    pick = balanced_pick(front)

    columns, polished = pick.columns, []
    if settings.polish:
        largest = settings.max_features or len(pick.columns)
        polish = Polish([s for s in front if len(s.columns) <= largest], width, largest, settings.budget)
        columns = evaluator.search(polish, ForestAccuracy(table, search_folds(table, 4, seed), seed)).point["columns"]
        polished = polish.trials
    features = [table.names[column] for column in columns]
    return ParetoSelection(features, named(pick), [named(subset) for subset in front], search.trials, polished)


def forest_verdict(
    table: Table, test: Table | None, settings: ParetoSettings, evaluator: Evaluator, seed: int, classes: bool = False
) -> Verdict:
    folds = make_folds(table, settings.folds, seed)
    return judge(
        lambda fit, check: _forest(settings.trees, seed, fit, check, classes),
        table,
        folds,
        test,
        evaluator.map,
        classes,
    )
