"""The interface that every search shares: ask for points, tell how they did.

The budget, the tie rule and the promise never to ask for a point twice live here, so a
method only has to say where it would look next.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence

import msgspec

from chameleon_trainer.search.space import Point, key_of

# A method that proposes nothing new for this many rounds has converged.
STALE_ROUNDS = 50


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a point did. Higher fitness is better; then lower cost is."""

    fitness: float
    cost: float = 0.0
    folds: tuple[float, ...] = ()
    found: Point = {}  # settings that the evaluation chose itself, such as a tree count


class Trial(msgspec.Struct, frozen=True):
    point: Point
    outcome: Outcome


Rounds = Generator[list[Point], list[Outcome]]
Evaluate = Callable[[list[Point]], list[Outcome]]


def winner(outcomes: Iterable[Outcome], tolerance: float = 0.0) -> int:
    """The index of the cheapest outcome among those within `tolerance` of the fittest."""
    listed = list(outcomes)
    bar = max(outcome.fitness for outcome in listed) - tolerance
    tied = (index for index, outcome in enumerate(listed) if outcome.fitness >= bar)
    return min(tied, key=lambda index: (listed[index].cost, -listed[index].fitness))


class Optimiser(ABC):
    """A seeded search that evaluates at most `budget` points, all different."""

    def __init__(self, budget: int, tolerance: float = 0.0) -> None:
        if budget < 1:
            raise ValueError(f"a search needs a budget of at least 1, not {budget}")
        self.budget = budget
        self.tolerance = tolerance
        self.trials: list[Trial] = []
        self._known: dict[str, Outcome] = {}
        self._asked: list[Point] = []
        self._batches = self._unseen()

    @abstractmethod
    def rounds(self) -> Rounds:
        """Yield each round's points, repeats included, and receive their outcomes."""

    def ask(self) -> list[Point]:
        """The points to evaluate next, in any order or at once. Empty when the search is over."""
        self._asked = self._asked or next(self._batches, [])
        return [dict(point) for point in self._asked]

    def tell(self, outcomes: Sequence[Outcome]) -> None:
        """Report on the points last asked for, in their order."""
        for point, outcome in list(zip(self._asked, outcomes, strict=True)):
            self._known[key_of(point)] = outcome
            self.trials.append(Trial(point, outcome))
        self._asked = []

    def run(self, evaluate: Evaluate) -> Trial:
        while points := self.ask():
            self.tell(evaluate(points))
        return self.best

    @property
    def best(self) -> Trial:
        return self.trials[winner((trial.outcome for trial in self.trials), self.tolerance)]

    def _unseen(self) -> Generator[list[Point]]:
        rounds = self.rounds()
        points = next(rounds)
        stale = 0
        while stale < STALE_ROUNDS:
            keys = [key_of(point) for point in points]
            new = {k: p for k, p in zip(keys, points, strict=True) if k not in self._known}
            stale = 0 if new else stale + 1
            if new:
                yield list(new.values())[: self.budget - len(self.trials)]
            if len(self.trials) >= self.budget:
                break
            try:
                points = rounds.send([self._known[key] for key in keys])
            except StopIteration:
                break
        rounds.close()


class Listed(Optimiser):
    """Exactly these points."""

    def __init__(self, points: list[Point], tolerance: float = 0.0) -> None:
        super().__init__(len(points), tolerance)
        self.points = points

    def rounds(self) -> Rounds:
        yield self.points
