"""One cell of the sample-size study: tune on a sample, train on all training rows, and test."""

import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import make_folds
from chameleon_trainer.search.optimiser import Outcome
from chameleon_trainer.search.rivals import OPTIMISERS
from chameleon_trainer.search.space import Point, Range, point_at

SPACES = {
    "forest": {"trees": Range(5, 50, step=1), "depth": Range(2, 20, step=1)},
    "boosting": {"trees": Range(5, 100, step=1), "depth": Range(1, 8, step=1)},
    "perceptron": {"first": Range(4, 64, step=1), "second": Range(4, 64, step=1)},
}
PERCEPTRON_EPOCHS = 15
WARM_UP_ROWS = 50
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def _accuracy(model: str, point: Point, fit: Table, check: Table, seed: int) -> float:
    learner: Any
    if model == "forest":
        learner = RandomForestClassifier(point["trees"], max_depth=point["depth"], random_state=seed)
    elif model == "boosting":
        learner = XGBClassifier(n_estimators=point["trees"], max_depth=point["depth"], n_jobs=1, random_state=seed)
    else:
        widths = (point["first"], point["second"])
        network = MLPClassifier(widths, learning_rate_init=0.01, max_iter=PERCEPTRON_EPOCHS, random_state=seed)
        learner = make_pipeline(FunctionTransformer(np.arcsinh), StandardScaler(), network)
    return float(np.mean(learner.fit(fit.features, fit.labels).predict(check.features) == check.labels))


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MB


@dataclass(frozen=True)
class Cell:
    """The objective. Fitness is test accuracy, and cost is the CPU time of the search and the training."""

    table: Table
    test: Table | None  # in place of the fifth that each repeat sets aside
    budget: int
    seed: int

    def __call__(self, point: Point) -> Outcome:
        # A process's peak memory never falls, so each cell gets a new one.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["__main__", __name__, "smac", "cmaes"])
        with ProcessPoolExecutor(1, context) as process:
            return process.submit(self._measured, point).result()

    def _measured(self, point: Point) -> Outcome:
        warnings.simplefilter("ignore", ConvergenceWarning)
        threadpool_limits(1)
        model, seed = point["model"], self.seed + point["repeat"]  # a repeat has one split, so its cells pair up
        training, test = make_folds(self.table, 5, seed)[0]
        few = self.table.rows(training[:WARM_UP_ROWS])  # pages the learner's code in, which is no cost of the search
        _accuracy(model, point_at(SPACES[model], [0, 0]), few, few, seed)
        memory, clock = _peak_mb(), time.process_time()

        sample = self.table.rows(training[: round(point["share"] * len(training))])
        fit, check = (sample.rows(part) for part in make_folds(sample, 4, seed)[0])
        optimiser = OPTIMISERS[point["optimiser"]](SPACES[model], seed=seed, budget=self.budget)
        best = optimiser.run(lambda points: [Outcome(_accuracy(model, p, fit, check, seed)) for p in points]).point
        memory = _peak_mb() - memory

        accuracy = _accuracy(model, best, self.table.rows(training), self.test or self.table.rows(test), seed)
        return Outcome(accuracy, time.process_time() - clock, found=best | {"memory_mb": memory})
