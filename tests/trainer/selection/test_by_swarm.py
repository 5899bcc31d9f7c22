from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from chameleon_trainer.data.table_folds import make_folds
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.selection import fitness
from chameleon_trainer.selection.by_swarm import SwarmSettings, select_by_swarm
from chameleon_trainer.selection.ensembles import resampled, trained
from chameleon_trainer.selection.fitness import EnsembleF1
from tests.support.flows import flow_table


@pytest.fixture
def noisy():
    table = flow_table()
    return replace(table, labels=table.labels ^ (np.random.default_rng(0).random(600) < 0.2))


@pytest.mark.parametrize(
    "settings",
    [{}, {"ensemble": "forest", "resample": "smote"}, {"adaptive": True, "budget": 6}, {"literal": True, "budget": 2}],
)
def test_keeps_the_two_features_that_matter(settings):
    with Evaluator(1) as evaluator:
        selection = select_by_swarm(flow_table(), SwarmSettings(folds=2, **settings), evaluator, 0)
    assert sorted(selection.features) == ["bytes", "service"]
    assert selection.search.f1 > 0.98


@pytest.mark.parametrize("ensemble", ["xgboost", "forest"])
def test_growing_in_steps_equals_one_fit(noisy, ensemble):
    settings = {"ensemble": ensemble, "resample": "none", "rate": 0.1, "column_share": 0.6}
    fit, check = fold = make_folds(noisy, 2, 0)[0]
    outcome = EnsembleF1(noisy, [fold], settings, seed=3, fewest_trees=1)({})
    assert outcome.found["trees"] > 1
    _, predicted = trained(noisy.features[fit], noisy.labels[fit], noisy.features[check], settings | outcome.found, 3)
    assert outcome.fitness == pytest.approx(f1_score(noisy.labels[check], predicted))


def test_only_training_rows_are_resampled_and_only_once(noisy, monkeypatch):
    seen = []
    monkeypatch.setattr(fitness, "resampled", lambda rows, *rest: seen.append(rows) or resampled(rows, *rest))
    fold = make_folds(noisy, 2, 0)[0]
    objective = EnsembleF1(noisy, [fold], {"ensemble": "xgboost", "resample": "smote", "trees": 5}, 0)
    objective({"rate": 0.1})
    objective({"rate": 0.2})
    np.testing.assert_array_equal(seen, [noisy.features[fold.fit]])


@pytest.mark.parametrize(("how", "each"), [("smote", max), ("under", min)])
def test_resampling_balances_the_labels(noisy, how, each):
    _, labels = resampled(noisy.features, noisy.labels, how, 0)
    assert np.bincount(labels).tolist() == [each(np.bincount(noisy.labels))] * 2
