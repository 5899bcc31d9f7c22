"""The paper's detector on a table: an autoencoder of benign rows, alone and together with trees.

Design and thresholds come from training data. The test rows are scored once, at the end.
"""

import msgspec
import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import Fold, make_folds
from chameleon_trainer.models.autoencoder import Design
from chameleon_trainer.papers.design_search import DesignF1, design_search, trained_for
from chameleon_trainer.papers.rehearsal import Rehearsal, boost, surprise, type_weights, without_types
from chameleon_trainer.papers.thresholds import Step, Sweep, Values
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.optimiser import Trial
from chameleon_trainer.selection.by_swarm import search_folds
from chameleon_trainer.selection.measures import Measures, measure

# Trees that see few columns each cannot all lean on one signature.
COLUMN_SHARE = 0.3
RAISED_BY = (0, 1, 2, 4, 6)  # each unit of surprise is a factor of e in false positives


class DetectorSettings(msgspec.Struct, frozen=True):
    budget: int = 24
    features: tuple[str, ...] = ()  # the autoencoder's inputs; if empty, the search chooses
    hold_out_types: bool = False


class Detection(msgspec.Struct, frozen=True):
    thresholds: dict[str, float]  # chosen on training data, in units of surprise
    folds: list[Measures]  # at those thresholds
    test: Measures  # at those thresholds
    test_area: float
    test_best: Step  # the paper's protocol: the threshold is tuned on the test labels
    test_sweep: list[Step]


class Detector(msgspec.Struct, frozen=True):
    features: list[str]
    design: Design
    alone: Detection
    with_trees: Detection
    trace: list[Trial]


def _with_both_labels(table: Table, seed: int) -> Fold:
    for fold in make_folds(table, 5, seed):
        if len(np.unique(table.labels[fold.check])) == 2:
            return fold
    raise UserError("no fold of whole groups holds both benign rows and attacks; use more groups, or no --group")


def build_detector(
    table: Table, test: Table | None, settings: DetectorSettings, evaluator: Evaluator, seed: int
) -> Detector:
    """Without `test`, a fifth of the table is set aside for it first."""
    if test is None:
        table, test = (table.rows(part) for part in _with_both_labels(table, seed))
    if len(np.unique(test.labels)) < 2:
        raise UserError("the test rows have only one label; a threshold sweep needs benign rows and attacks")
    by_type = settings.hold_out_types
    last = _with_both_labels(table, seed)
    folds = without_types(table, last) if by_type else search_folds(table, 5, seed)
    inputs = table.columns(settings.features) if settings.features else table

    *rehearsals, final = evaluator.map(lambda fold: Rehearsal.of(table, fold, by_type, seed), [*folds, last])
    checked = table.rows(np.concatenate([fold.check for fold in folds]))
    weights = type_weights(checked, float(table.labels.mean())) if by_type else None
    objective = DesignF1(inputs, rehearsals, weights, seed)
    search = design_search(max(len(r.benign) for r in rehearsals), not settings.features, settings.budget, seed)
    point = evaluator.search(search, objective).point

    *boosters, booster = evaluator.map(
        lambda fold: boost(table.rows(fold.fit), by_type, COLUMN_SHARE, seed), [*folds, last]
    )
    margins = [
        b.inplace_predict(table.features[f.check], predict_type="margin") for b, f in zip(boosters, folds, strict=True)
    ]
    unusual, known = objective.pooled(objective.scores(point)), objective.pooled(margins)
    own = objective.sweep(unusual).best.threshold
    # Trees may take work from the autoencoder only if the attacks to come are of the types that they know.
    bars = _bars(objective, unusual, known, [own] if by_type else [own + step for step in RAISED_BY])

    autoencoder = trained_for(inputs, final, point, seed)
    benign = table.rows(last.check[~table.labels[last.check]])
    distance = autoencoder.score(test)
    test_unusual = surprise(distance, autoencoder.score(benign))
    test_known = surprise(*(booster.inplace_predict(rows.features, predict_type="margin") for rows in (test, benign)))

    def detection(thresholds: dict[str, float], validated: Values, tested: Values, swept: Values) -> Detection:
        """`validated` and `tested` are at least 0 for an attack."""
        sweep = Sweep.of(test.labels, swept)
        flagged = np.split(validated >= 0, np.cumsum([len(fold.check) for fold in folds])[:-1])
        by_fold = [measure(table.labels[fold.check], part) for fold, part in zip(folds, flagged, strict=True)]
        return Detection(thresholds, by_fold, measure(test.labels, tested >= 0), sweep.area, sweep.best, sweep.steps())

    either = np.maximum(unusual - bars["autoencoder"], known - bars["trees"])
    test_either = np.maximum(test_unusual - bars["autoencoder"], test_known - bars["trees"])
    return Detector(
        features=autoencoder.features,
        design=autoencoder.model.design,
        alone=detection({"autoencoder": own}, unusual - own, test_unusual - own, distance),
        with_trees=detection(bars, either, test_either, test_either),
        trace=search.trials,
    )


def _bars(objective: DesignF1, unusual: Values, known: Values, candidates: list[float]) -> dict[str, float]:
    """The best pair of thresholds, of which the autoencoder's is among `candidates`. Passing either is an attack."""
    beyond = known.max() + 1
    best = {bar: objective.sweep(np.where(unusual >= bar, beyond, known)).best for bar in candidates}
    bar = max(best, key=lambda bar: best[bar].f1)
    return {"autoencoder": bar, "trees": best[bar].threshold}
