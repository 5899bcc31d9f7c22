import numpy as np
import pytest

from chameleon_trainer.cli.commands import study as options
from chameleon_trainer.papers.study import gain_level, paired_test
from chameleon_trainer.papers.study_cell import SPACES
from chameleon_trainer.search.rivals import OPTIMISERS


@pytest.mark.parametrize(
    ("differences", "more_is_better", "change"),
    [
        ([1] * 8, True, "better"),
        ([1] * 8, False, "worse"),
        ([-1] * 8, True, "worse"),
        ([0] * 8, True, "same"),
        ([1, -1] * 4, True, "same"),
    ],
)
def test_paired_test(differences, more_is_better, change):
    whole = np.arange(8) * 100.0
    assert paired_test(whole + differences, whole, more_is_better).change == change


def test_accuracy_outranks_memory():
    order = ["worse", "same", "better"]
    assert [gain_level(accuracy, memory) for accuracy in order for memory in order] == list(range(1, 10))


def test_the_command_offers_every_model_and_optimiser():
    assert (tuple(SPACES), tuple(OPTIMISERS)) == (options.MODELS, options.OPTIMISERS)
