"""NSGA-II over subsets of columns: pymoo's engine with the operators of the NSGAII-ANN paper."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.core.termination import NoTermination
from pymoo.operators.mutation.bitflip import BitflipMutation

from chameleon_trainer.search.optimiser import Optimiser, Rounds

Masks = NDArray[np.bool_]
CROSSOVER_ODDS = {"single": 0.1, "double": 0.2, "uniform": 0.7}


def swapped_bits(kind: str, width: int, random: np.random.Generator) -> Masks:
    """Which bits two parents exchange in one crossover of this kind."""
    if kind == "uniform":
        return random.random(width) < 0.5
    inside = np.arange(1, width)
    cuts = random.permutation(inside)[: 1 if kind == "single" else 2]
    swapped: Masks = (np.arange(width)[:, None] >= cuts).sum(axis=1) == 1
    return swapped


class _ThreeCrossovers(Crossover):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(n_parents=2, n_offsprings=2)

    def _do(self, _: Problem, parents: Masks, *, random_state: Any, **__: Any) -> Masks:
        _, matings, width = parents.shape
        kinds = random_state.choice(list(CROSSOVER_ODDS), matings, p=list(CROSSOVER_ODDS.values()))
        swapped = np.array([swapped_bits(kind, width, random_state) for kind in kinds])
        return np.where(swapped, parents[::-1], parents)


class _WithinSize(Repair):  # type: ignore[misc]
    """Gives an empty subset one column, and drops random ones from a subset that is too large."""

    def __init__(self, largest: int, random: np.random.Generator) -> None:
        super().__init__()
        self.largest = largest
        self.random = random

    def _do(self, _: Problem, masks: Masks, **__: Any) -> Masks:
        masks = masks.astype(bool)
        return _top(masks + self.random.random(masks.shape), masks.sum(axis=1).clip(1, self.largest))


def _top(priority: NDArray[np.float64], sizes: NDArray[np.int64]) -> Masks:
    return (-priority).argsort(axis=1).argsort(axis=1) < sizes[:, None]


class SubsetSearch(Optimiser):
    """Maximises fitness and minimises cost over points of the form `{"columns": [0, 3, 4]}`.

    With `distinct`, a child that repeats a member of the population or a sibling is dropped and
    another is bred. `survivors` holds the latest population.
    """

    def __init__(
        self,
        width: int,
        *,
        seed: int = 0,
        budget: int = 600,
        population: int = 30,
        generations: int = 1000,
        largest: int | None = None,
        distinct: bool = True,
    ) -> None:
        super().__init__(budget)
        self.width = width
        self.seed = seed
        self.population = population
        self.generations = generations
        self.largest = min(largest or width, width)
        self.distinct = distinct
        self.survivors: list[tuple[int, ...]] = []

    def rounds(self) -> Rounds:
        random = np.random.default_rng(self.seed)
        # Fair coins would start every subset near half the columns, far from the front's small end.
        sizes = np.linspace(1, self.largest, self.population).round().astype(np.int64)
        engine = NSGA2(
            pop_size=self.population,
            sampling=_top(random.random((self.population, self.width)), sizes),
            crossover=_ThreeCrossovers(),
            mutation=BitflipMutation(),
            repair=_WithinSize(self.largest, random),
            eliminate_duplicates=self.distinct,
        )
        engine.tournament_type = "comp_by_rank_and_crowding"
        problem = Problem(n_var=self.width, n_obj=2, xl=0, xu=1, vtype=bool)
        engine.setup(problem, seed=self.seed, termination=NoTermination())

        for _ in range(self.generations):
            children = engine.ask()
            if children is None:  # the population already holds every subset within reach
                return
            outcomes = yield [{"columns": np.flatnonzero(x).tolist()} for x in children.get("X")]
            children.set("F", np.array([(-outcome.fitness, outcome.cost) for outcome in outcomes]))
            engine.tell(infills=children)
            self.survivors = [tuple(np.flatnonzero(x).tolist()) for x in engine.pop.get("X")]
