from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from chameleon_trainer.data.table_folds import make_folds
from chameleon_trainer.papers.detector import DetectorSettings, build_detector
from chameleon_trainer.papers.rehearsal import type_weights, without_types
from chameleon_trainer.papers.thresholds import Sweep
from chameleon_trainer.search.evaluator import Evaluator
from tests.support.flows import flow_table


def test_the_sweep_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    labels, weights = random.random(300) < 0.3, random.random(300)
    scores = (labels + random.normal(size=300)).round(1)
    sweep = Sweep.of(labels, scores, weights)
    assert sweep.area == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
    assert sweep.best in sweep.steps()
    for step in sweep.steps():
        assert step.f1 == pytest.approx(f1_score(labels, scores >= step.threshold, sample_weight=weights))


def test_a_checked_attack_type_is_never_trained_on():
    table = flow_table()
    for fit, check in without_types(table, make_folds(table, 5, 0)[0]):
        assert [table.class_names[kind] for kind in set(table.classes[fit]) & set(table.classes[check])] == ["normal"]
        assert not set(fit) & set(check)
    assert np.bincount(table.classes, type_weights(table, 0.5)) == pytest.approx([150, 300, 150])


def test_test_labels_change_nothing_but_the_test_scores():
    table, test = flow_table(), flow_table(300, seed=1)
    settings = DetectorSettings(budget=1, features=("bytes", "service"), hold_out_types=True)
    with Evaluator(2) as evaluator:
        honest, flipped = (
            build_detector(table, rows, settings, evaluator, 0) for rows in (test, replace(test, labels=~test.labels))
        )
    assert honest.alone.test.f1 > 0.95
    assert (honest.design, honest.with_trees.thresholds) == (flipped.design, flipped.with_trees.thresholds)
    assert flipped.with_trees.test.accuracy == pytest.approx(1 - honest.with_trees.test.accuracy)
