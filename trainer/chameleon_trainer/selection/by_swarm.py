"""Selection by a swarm-tuned ensemble (Chohra et al., 2022): tune, train the winner, keep what it relies on."""

import msgspec
import numpy as np

from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import Fold, make_folds
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.optimiser import Trial, winner
from chameleon_trainer.search.promotion import Promotion, ladder
from chameleon_trainer.search.space import Choice, Point, Range
from chameleon_trainer.search.swarm import Swarm
from chameleon_trainer.selection.ensembles import ENSEMBLES, trained
from chameleon_trainer.selection.fitness import FEWEST_TREES, MOST_TREES, SAMPLE_TIE, TIE, TREES_AT_ONCE, EnsembleF1
from chameleon_trainer.selection.importance import above_mean
from chameleon_trainer.selection.measures import Verdict, judge

RESAMPLINGS = ("under", "none", "smote")
FIRST_BEST = 0.5
ENOUGH_CHECKED = 10_000  # rows; the search uses no more folds than hold this many


class SwarmSettings(msgspec.Struct, frozen=True):
    ensemble: str = "xgboost"  # or forest, or both
    c1: float | None = None  # None runs a swarm with 1 and another with 2
    resample: str | None = None  # none, smote or under; the adaptive swarm searches it unless it is given
    adaptive: bool = False
    literal: bool = False  # the paper's 15 x 30 swarm, every fit in full
    budget: int | None = None  # points for each swarm
    price: float = 0.0002  # for the adaptive swarm; see EnsembleF1
    test_share: bool = False  # search it too, which rewards a lucky split: only for reproducing the paper
    folds: int = 5

    def __post_init__(self) -> None:
        if self.ensemble not in (*ENSEMBLES, "both"):
            raise ValueError(f"ensemble is xgboost, forest or both, not {self.ensemble!r}")
        if self.resample not in (None, *RESAMPLINGS):
            raise ValueError(f"resample is none, smote or under, not {self.resample!r}")


class Tuning(msgspec.Struct, frozen=True):
    winner: Point
    f1: float
    trace: list[Trial]


class SwarmSelection(msgspec.Struct, frozen=True):
    features: list[str]
    importance: dict[str, float]
    search: Tuning


def search_space(ensemble: str, settings: SwarmSettings) -> dict[str, Range | Choice]:
    space: dict[str, Range | Choice] = {}
    if settings.test_share:
        space["test_share"] = Range(0.1, 0.4, step=None if settings.literal else 0.001)
    if settings.literal:
        space["trees"] = Range(FEWEST_TREES, MOST_TREES, step=1)
    if ensemble == "xgboost":
        space["rate"] = Range(0.1, 0.3, step=None if settings.literal else 0.01)
    if settings.adaptive:
        space["depth"] = Range(2, 10, step=1) if ensemble == "xgboost" else Range(4, 32, step=2)
        space["column_share"] = Range(0.2, 1.0 if ensemble == "xgboost" else 0.6, step=0.1)
        if settings.resample is None:
            space["resample"] = Choice(RESAMPLINGS)
    return space


def _search(ensemble: str, rows: int, settings: SwarmSettings, seed: int) -> Promotion:
    space = search_space(ensemble, settings)
    budget = settings.budget or (450 if settings.literal else 30 if settings.adaptive else 5)
    # A sample says little about how lucky a split is.
    sizes = [rows] if settings.literal or settings.test_share else ladder(rows)
    sample_tie = SAMPLE_TIE if len(sizes) > 1 else _tie(settings)
    swarms = [
        Swarm(
            space,
            seed=seed,
            budget=budget,
            particles=15 if settings.literal else min(15, max(3, budget // 5)),
            c1=c1,
            adaptive=settings.adaptive,
            tolerance=sample_tie,
            floor=FIRST_BEST,
        )
        for c1 in ([settings.c1 or 1] if settings.c1 or settings.adaptive else [1, 2])
    ]
    return Promotion(swarms, sizes, tolerance=_tie(settings), sample_tolerance=sample_tie)


def _tie(settings: SwarmSettings) -> float:
    return 0.0 if settings.literal else TIE


def search_folds(table: Table, count: int, seed: int) -> list[Fold]:
    """Groups differ too much for one fold to speak for the rest; rows do not."""
    folds = make_folds(table, count, seed)
    return folds if table.groups is not None else folds[: int(np.ceil(ENOUGH_CHECKED / len(folds[0].check)))]


def tune(table: Table, settings: SwarmSettings, evaluator: Evaluator, seed: int) -> Tuning:
    folds = search_folds(table, settings.folds, seed)
    finals, trace = [], []
    for ensemble in ENSEMBLES if settings.ensemble == "both" else [settings.ensemble]:
        fixed = {"ensemble": ensemble, "resample": settings.resample or "none"}
        price, fewest = (settings.price, TREES_AT_ONCE) if settings.adaptive else (0.0, FEWEST_TREES)
        search = _search(ensemble, len(table), settings, seed)
        best = evaluator.search(search, EnsembleF1(table, folds, fixed, seed, _tie(settings), price, fewest))
        finals.append(Trial(fixed | best.point, best.outcome))
        trace += [Trial(fixed | trial.point, trial.outcome) for trial in search.trials]
    best = finals[winner((trial.outcome for trial in finals), _tie(settings))]
    chosen = {name: value for name, value in best.point.items() if name != "rows"}
    return Tuning(chosen | {"trees": best.outcome.found["trees"]}, best.outcome.found["f1"], trace)


def select_by_swarm(table: Table, settings: SwarmSettings, evaluator: Evaluator, seed: int) -> SwarmSelection:
    tuning = tune(table, settings, evaluator, seed)
    importance = trained(table.features, table.labels, table.features[:1], tuning.winner, seed)[0].importance()
    features = [table.names[column] for column in above_mean(importance)]
    return SwarmSelection(features, dict(zip(table.names, importance.tolist(), strict=True)), tuning)


def ensemble_verdict(
    table: Table, test: Table | None, settings: Point, folds: int, evaluator: Evaluator, seed: int
) -> Verdict:
    return judge(
        lambda fit, check: trained(fit.features, fit.labels, check.features, settings, seed)[1],
        table,
        make_folds(table, folds, seed),
        test,
        evaluator.map,
    )
