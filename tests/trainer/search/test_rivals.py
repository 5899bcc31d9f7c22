from functools import cache

import pytest

from chameleon_trainer.search.optimiser import Outcome
from chameleon_trainer.search.rivals import OPTIMISERS
from chameleon_trainer.search.space import Range

SPACE = {"x": Range(0, 100, step=1), "y": Range(0, 100, step=1)}


@cache
def trace(name, sign=-1):
    optimiser = OPTIMISERS[name](SPACE, seed=1, budget=25)
    optimiser.run(lambda points: [Outcome(sign * (abs(p["x"] - 30) + abs(p["y"] - 70))) for p in points])
    return optimiser.trials


@pytest.mark.parametrize("name", OPTIMISERS)
def test_each_is_seeded_spends_its_budget_and_gets_close(name):
    trials = trace(name)
    assert trials == trace.__wrapped__(name)
    assert len({tuple(trial.point.values()) for trial in trials}) == len(trials) == 25
    assert max(trial.outcome.fitness for trial in trials) > -25


@pytest.mark.parametrize("name", ["pso", "tpe", "cma-es", "nelder-mead", "smac"])
def test_the_learning_ones_climb(name):
    def last_distances(trials):
        return sum(abs(trial.outcome.fitness) for trial in trials[-10:])

    assert last_distances(trace(name)) < last_distances(trace(name, sign=1))
