import numpy as np
import pytest

from chameleon_trainer.search.nsga2 import SubsetSearch, swapped_bits
from chameleon_trainer.search.optimiser import Outcome


def hits(points):
    return [Outcome(len({2, 7, 11} & set(p["columns"])), len(p["columns"])) for p in points]


@pytest.mark.parametrize(("kind", "cuts"), [("single", 1), ("double", 2)])
def test_point_crossovers_cut_that_often(kind, cuts):
    random = np.random.default_rng(0)
    assert {np.diff(swapped_bits(kind, 12, random)).sum() for _ in range(50)} == {cuts}


def test_finds_the_smallest_best_subset_within_the_size_limit():
    search = SubsetSearch(20, largest=6, budget=400)
    assert search.run(hits).point == {"columns": [2, 7, 11]}
    assert {len(trial.point["columns"]) for trial in search.trials} == {1, 2, 3, 4, 5, 6}


def test_copies_crowd_the_population_unless_removed():
    def variety(distinct):
        search = SubsetSearch(20, generations=25, budget=10_000, distinct=distinct)
        search.run(hits)
        return len(set(search.survivors))

    assert variety(True) == 30
    assert variety(False) < 15


@pytest.mark.parametrize("width", [1, 2, 3])
def test_stops_when_every_subset_is_tried(width):
    search = SubsetSearch(width)
    search.run(hits)
    assert len(search.trials) == 2**width - 1
