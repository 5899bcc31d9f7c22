import pytest

from chameleon_trainer.search.optimiser import Listed, Outcome
from chameleon_trainer.search.promotion import Promotion, ladder


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(500, [500]), (9000, [3000, 9000]), (120_000, [10_000, 40_000, 120_000]), (10**7, [20_000, 80_000, 10**7])],
)
def test_ladder(rows, sizes):
    assert ladder(rows) == sizes


def test_only_the_best_quarter_sees_more_rows_and_only_full_scores_count():
    def flattering_samples(points):
        return [Outcome(100 + p["x"] if p["rows"] == 10 else -p["x"]) for p in points]

    explorers = [Listed([{"x": x} for x in range(start, start + 12)]) for start in (0, 4)]
    search = Promotion(explorers, [10, 40, 120])
    assert search.run(flattering_samples).point == {"x": 12, "rows": 120}
    assert [trial.point["rows"] for trial in search.trials] == [10] * 16 + [40] * 4 + [120]
