import pytest

from chameleon_trainer.search.optimiser import Outcome, winner
from chameleon_trainer.search.space import Choice, Range, key_of, point_at, position_of
from chameleon_trainer.search.swarm import Swarm

SPACE = {"trees": Range(50, 1000, step=1), "rate": Range(0.01, 1.0, log=True)}


def bowl(points):
    return [Outcome(-(((p["trees"] - 680) / 950) ** 2) - (p["rate"] - 0.1) ** 2) for p in points]


@pytest.mark.parametrize("settings", [{"c1": 1}, {"c1": 2}, {"adaptive": True}])
def test_finds_the_optimum_within_bounds(settings):
    swarm = Swarm(SPACE, seed=1, **settings)
    assert swarm.run(bowl).point == pytest.approx({"trees": 680, "rate": 0.1}, rel=0.02)
    for trial in swarm.trials:
        assert type(trial.point["trees"]) is int
        assert 50 <= trial.point["trees"] <= 1000
        assert 0.01 <= trial.point["rate"] <= 1


def test_the_seed_and_constants_decide_the_trace():
    def trace(**settings):
        swarm = Swarm(SPACE, budget=70, **settings)
        swarm.run(bowl)
        return swarm.trials

    assert len(trace()) == 70
    assert trace() == trace()
    for other in ({"seed": 1}, {"c1": 1}, {"adaptive": True}, {"floor": 0.5}):
        assert trace(**other) != trace()


def test_never_asks_twice_and_the_cheapest_of_equals_wins():
    asked = []

    def plateau(points):
        asked.extend(key_of(point) for point in points)
        return [Outcome(min(p["depth"], 4), cost=p["depth"]) for p in points]

    assert Swarm({"depth": Range(1, 8, step=1)}).run(plateau).point == {"depth": 4}
    assert len(asked) == len(set(asked)) <= 8


def test_tolerance_widens_a_tie():
    outcomes = [Outcome(0.990, 10), Outcome(0.9995, 100), Outcome(1.0, 900)]
    assert [winner(outcomes, tolerance) for tolerance in (0, 0.001, 0.1)] == [2, 1, 0]


def test_starts_from_known_points_and_repeats_an_unanswered_question():
    swarm = Swarm(SPACE, start=[{"trees": 60, "rate": 0.3}])
    assert swarm.ask()[0] == {"trees": 60, "rate": 0.3}
    assert swarm.ask() == swarm.ask()
    with pytest.raises(ValueError, match="shorter"):
        swarm.tell([Outcome(1)])
    assert swarm.trials == []


def test_positions_out_of_bounds_go_to_the_nearest_bound():
    space = {"rate": Range(0.1, 0.3, step=0.05), "loss": Choice(("mse", "mae"))}
    assert point_at(space, [-3, 7]) == {"rate": 0.1, "loss": "mae"}
    point = {"rate": 0.15, "loss": "mse"}
    assert point_at(space, position_of(space, point)) == point
