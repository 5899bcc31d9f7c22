"""The other optimisers of the sample-size study, behind the same interface as the swarm."""

import itertools
import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from scipy.stats import qmc

from chameleon_trainer.search.optimiser import Optimiser, Rounds
from chameleon_trainer.search.space import Space, point_at
from chameleon_trainer.search.swarm import Swarm


class _Rival(Optimiser):
    def __init__(self, space: Space, *, seed: int, budget: int) -> None:
        super().__init__(budget)
        self.space = space
        self.seed = seed


class Random(_Rival):
    def rounds(self) -> Rounds:
        random = np.random.default_rng(self.seed)
        while True:
            yield [point_at(self.space, row) for row in random.random((self.budget, len(self.space)))]


class Grid(_Rival):
    """The centres of the finest even grid that the budget covers."""

    def rounds(self) -> Rounds:
        steps = math.floor(self.budget ** (1 / len(self.space)) + 1e-9)
        centres = (np.arange(steps) + 0.5) / steps
        yield [point_at(self.space, row) for row in itertools.product(centres, repeat=len(self.space))]


class Sobol(_Rival):
    def rounds(self) -> Rounds:
        sequence = qmc.Sobol(len(self.space), seed=self.seed)
        while True:
            yield [point_at(self.space, row) for row in sequence.random(1 << self.budget.bit_length())]


class Simplex(_Rival):
    """Nelder-Mead, from a random simplex."""

    def rounds(self) -> Rounds:
        width = len(self.space)
        corners = np.random.default_rng(self.seed).random((width + 1, width))
        engine = NelderMead(sampling=corners, n_sample_points=width + 1, init_simplex_scale=0.25)
        engine.setup(Problem(n_var=width, n_obj=1, xl=0.0, xu=1.0), seed=self.seed, termination=NoTermination())
        while (asked := engine.ask()) is not None:
            members = asked if isinstance(asked, np.ndarray) else [asked]
            outcomes = yield [point_at(self.space, member.X) for member in members]
            for member, outcome in zip(members, outcomes, strict=True):
                member.F = np.array([-outcome.fitness])
            engine.tell(infills=asked)


class Sampler(_Rival):
    """One of Optuna's samplers."""

    def __init__(self, kind: str, space: Space, *, seed: int, budget: int) -> None:
        super().__init__(space, seed=seed, budget=budget)
        self.kind = kind

    def rounds(self) -> Rounds:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        # Optuna's ten random first trials would leave a small budget nothing to learn with.
        samplers: dict[str, Callable[[], optuna.samplers.BaseSampler]] = {
            "tpe": lambda: optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=min(10, self.budget // 3)),
            "cma-es": lambda: optuna.samplers.CmaEsSampler(seed=self.seed, popsize=4 if self.budget < 30 else None),
        }
        study = optuna.create_study(direction="maximize", sampler=samplers[self.kind]())
        while True:
            trial = study.ask()
            (outcome,) = yield [point_at(self.space, [trial.suggest_float(name, 0, 1) for name in self.space])]
            study.tell(trial, outcome.fitness)


class Smac(_Rival):
    def rounds(self) -> Rounds:
        from ConfigSpace import ConfigurationSpace
        from smac import HyperparameterOptimizationFacade as Facade
        from smac import Scenario
        from smac.acquisition.maximizer import LocalAndSortedRandomSearch
        from smac.model.random_forest import RandomForest
        from smac.runhistory import TrialValue

        with tempfile.TemporaryDirectory() as folder:
            bounds: Any = dict.fromkeys(self.space, (0.0, 1.0))
            scenario = Scenario(
                ConfigurationSpace(bounds),
                output_directory=Path(folder),
                deterministic=True,
                n_trials=self.budget,
                seed=self.seed,
            )
            # SMAC's own surrogate and acquisition search, on one thread and sized for the job: by default,
            # each of its trees reserves a million leaves.
            cube = scenario.configspace
            engine = Facade(
                scenario,
                model=RandomForest(
                    cube,
                    log_y=True,
                    ratio_features=1.0,
                    min_samples_split=2,
                    min_samples_leaf=1,
                    seed=self.seed,
                    n_jobs=1,
                    max_leaf_nodes=self.budget + 1,
                ),
                acquisition_maximizer=LocalAndSortedRandomSearch(
                    cube, challengers=200, max_steps=3, local_search_iterations=2, seed=self.seed
                ),
                config_selector=Facade.get_config_selector(scenario, retrain_after=max(2, self.budget // 10)),
                logging_level=False,
            )
            while True:
                trial = engine.ask()
                (outcome,) = yield [point_at(self.space, [trial.config[name] for name in self.space])]
                engine.tell(trial, TrialValue(cost=-outcome.fitness), save=False)


def _swarm(space: Space, *, seed: int, budget: int) -> Swarm:
    return Swarm(space, seed=seed, budget=budget, particles=min(15, max(2, budget // 3)), iterations=budget * 5)


OPTIMISERS: dict[str, Callable[..., Optimiser]] = {
    "pso": _swarm,
    "tpe": partial(Sampler, "tpe"),
    "cma-es": partial(Sampler, "cma-es"),
    "nelder-mead": Simplex,
    "random": Random,
    "smac": Smac,
    "grid": Grid,
    "sobol": Sobol,
}
