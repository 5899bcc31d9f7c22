import numpy as np
import pytest
import xgboost

from chameleon_trainer.selection.importance import above_mean, booster_importance


@pytest.mark.parametrize(("importance", "kept"), [([3, 0, 2, 5, 0], [3, 0]), ([1, 1], [0, 1]), ([0, 0], [0, 1])])
def test_above_mean(importance, kept):
    assert above_mean(importance) == kept


@pytest.mark.parametrize("names", [None, ["a", "b", "c"]])
def test_unused_columns_keep_their_place(names):
    rows = np.random.default_rng(0).integers(2, size=(200, 3))
    matrix = xgboost.DMatrix(rows, rows[:, 1], feature_names=names)
    booster = xgboost.train({"nthread": 1}, matrix, 2)
    assert booster_importance(booster).tolist() == [0, 1, 0]
