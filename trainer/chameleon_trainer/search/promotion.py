"""Try candidates on a sample, and promote only the good ones to more rows."""

from collections.abc import Sequence

from chameleon_trainer.search.optimiser import Optimiser, Outcome, Rounds, Trial, winner
from chameleon_trainer.search.space import key_of

SMALLEST_SAMPLE = 3000
LARGEST_FIRST_SAMPLE = 20_000
ONE_IN = 4


def ladder(rows: int) -> list[int]:
    """Sample sizes for a table: a twelfth, a third, then all, leaving out steps too small to tell anything."""
    first = min(max(rows // 12, SMALLEST_SAMPLE), LARGEST_FIRST_SAMPLE)
    return [size for size in (first, 4 * first) if 2 * size <= rows] + [rows]


class Promotion(Optimiser):
    """Runs `explorers` on the first of `sizes`; the best quarter go on to each next one.

    Every point gains a `rows` entry. Scores on a sample are noisy, so there a fitness within
    `sample_tolerance` of the top is a tie.
    """

    def __init__(
        self,
        explorers: Sequence[Optimiser],
        sizes: Sequence[int],
        *,
        tolerance: float = 0.0,
        sample_tolerance: float = 0.0,
    ) -> None:
        super().__init__(len(sizes) * sum(explorer.budget for explorer in explorers), tolerance)
        self.explorers = explorers
        self.sizes = sizes
        self.sample_tolerance = sample_tolerance

    def rounds(self) -> Rounds:
        tried: dict[str, Trial] = {}
        for explorer in self.explorers:
            while points := explorer.ask():
                explorer.tell((yield [point | {"rows": self.sizes[0]} for point in points]))
            tried |= {key_of(trial.point): trial for trial in explorer.trials}

        field = list(tried.values())
        for size in self.sizes[1:]:
            places = max(1, len(field) // ONE_IN)
            if places == 1 and size != self.sizes[-1]:
                continue  # a lone finalist has nobody to be compared with on the way
            points = [field.pop(winner((t.outcome for t in field), self.sample_tolerance)).point for _ in range(places)]
            outcomes: list[Outcome] = yield [point | {"rows": size} for point in points]
            field = [Trial(*pair) for pair in zip(points, outcomes, strict=True)]

    @property
    def best(self) -> Trial:
        most = max(trial.point["rows"] for trial in self.trials)
        finals = [trial for trial in self.trials if trial.point["rows"] == most]
        return finals[winner((trial.outcome for trial in finals), self.tolerance)]
