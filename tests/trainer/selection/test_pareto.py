import numpy as np
import pytest

from chameleon_sensor.errors import UserError
from chameleon_trainer.selection.pareto import Subset, balanced_pick, pareto_front, select_subsets


@pytest.fixture
def rows():
    return np.random.default_rng(0).random((3000, 6), np.float32)


def test_finds_two_columns_that_only_work_together(rows):
    labels = (rows[:, 1] > 0.5) ^ (rows[:, 4] > 0.5)
    front = select_subsets(rows, labels, budget=60)
    assert front.pick.columns == (1, 4)
    assert front == select_subsets(rows, labels, budget=60)


def test_weights_decide_which_rows_matter(rows):
    first = np.arange(3000) < 1000
    labels = np.where(first, rows[:, 0], rows[:, 3]) > 0.5
    assert select_subsets(rows, labels, max_features=1).pick.columns == (3,)
    assert select_subsets(rows, labels, weights=first, max_features=1).pick.columns == (0,)


def test_refuses_a_label_that_lives_in_one_group(rows):
    labels = rows[:, 0] > 0.5
    with pytest.raises(UserError, match="at least two groups"):
        select_subsets(rows, labels, groups=labels)


def test_front_and_pick():
    errors = {(0,): 0.2, (1,): 0.3, (0, 1): 0.05, (0, 1, 2): 0.06, (0, 1, 2, 3): 0.049}
    front = pareto_front(Subset(*item) for item in errors.items())
    assert [subset.columns for subset in front] == [(0,), (0, 1), (0, 1, 2, 3)]
    assert balanced_pick(front).columns == (0, 1)


def test_a_very_rare_label_still_decides():
    rows = np.random.default_rng(0).random((200_000, 12), np.float32)
    assert select_subsets(rows, rows[:, 2] > 0.9999, max_features=1).pick.columns == (2,)
