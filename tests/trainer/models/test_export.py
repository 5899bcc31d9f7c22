import numpy as np
import pytest
import xgboost

from chameleon_sensor.errors import UserError
from chameleon_trainer.models.export import check_parity, export_booster


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    rows = (random.integers(0, 30, (2000, 5)) / 7).astype(np.float32)  # values sit on the splits
    rows[random.random(rows.shape) < 0.1] = np.nan
    return rows


def boosted(rows, **settings):
    labels = np.nansum(rows[:, :3], axis=1) > 7
    settings = {"objective": "binary:logistic", "nthread": 1} | settings
    return xgboost.train(settings, xgboost.DMatrix(rows, labels), 20)


@pytest.mark.parametrize("settings", [{}, {"tree_method": "exact", "gamma": 9}, {"min_child_weight": 1e9}])
def test_trees_match_xgboost(rows, settings):
    booster = boosted(rows, **settings)
    assert check_parity(export_booster(booster), rows, booster.inplace_predict(rows)) < 1e-5


@pytest.mark.parametrize("error", [0.01, np.nan])
def test_one_wrong_score_fails_the_check(rows, error):
    booster = boosted(rows)
    expected = booster.inplace_predict(rows)
    expected[17] += error
    with pytest.raises(UserError, match="exported trees scores row 17"):
        check_parity(export_booster(booster), rows, expected, "trees")


def test_refuses_other_objectives(rows):
    with pytest.raises(ValueError, match="binary:logistic"):
        export_booster(boosted(rows, objective="reg:squarederror"))
