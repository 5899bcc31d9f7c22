"""What it costs to tune XGBoost on pooled NSL-KDD: the default search, the paper's swarm, and Optuna's TPE.

    python benchmarks/search_cost.py DATA_FOLDER

A fifth of the rows is untouched by every search. Each winner is trained on the rest and scored there, at no charge.
The rivals get the default search's fold and its binned matrix, and every search runs on one thread.
"""

import functools
import time
from pathlib import Path
from statistics import fmean, median

import click
import optuna

from chameleon_trainer.data.table_folds import make_folds
from chameleon_trainer.papers.benchmarks import Benchmarks
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.swarm import Swarm
from chameleon_trainer.selection.by_swarm import SwarmSettings, search_folds, search_space, tune
from chameleon_trainer.selection.ensembles import trained
from chameleon_trainer.selection.fitness import EnsembleF1
from chameleon_trainer.selection.measures import measure

FIXED = {"ensemble": "xgboost", "resample": "none"}
SPACE = search_space("xgboost", SwarmSettings(literal=True))
LITERAL_FITS = 15 * 30
WITHIN = 0.05


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=5, show_default=True)
@click.option("--trials", default=12, show_default=True, help="TPE's budget. Its first 10 trials are random.")
def main(data, seeds, trials):
    pooled = Benchmarks(data).nsl_pooled
    table, untouched = (pooled.rows(part) for part in make_folds(pooled, 5, 0)[0])

    @functools.cache
    def score(trees, rate):
        settings = FIXED | {"trees": trees, "rate": rate}
        return (
            100
            * measure(untouched.labels, trained(table.features, table.labels, untouched.features, settings, 0)[1]).f1
        )

    def objective(seed):
        return EnsembleF1(table, search_folds(table, 5, seed), FIXED, seed)

    # The sample of the literal swarm's fits is its first iteration.
    swarm, fit = Swarm(SPACE, budget=15), objective(0)
    outcomes, seconds = zip(*(timed(fit, point) for point in swarm.ask()), strict=True)
    swarm.tell(outcomes)
    literal, floor = LITERAL_FITS * fmean(seconds), LITERAL_FITS * timed(fit, {"trees": 50, "rate": 0.3})[1]
    sampled, published = score(**swarm.best.point), score(680, 0.1)
    target = max(sampled, published) - WITHIN
    print(f"literal swarm: {literal:.0f} CPU-s from 15 fits; {floor:.0f} if every fit had the fewest trees")
    print(f"F1 of the best of those 15: {sampled:.3f}; at the paper's optimum: {published:.3f}; target {target:.3f}")

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    results = []
    for seed in range(seeds):
        with Evaluator(1) as evaluator:
            tuning, ours = timed(tune, table, SwarmSettings(), evaluator, seed)
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
        fit, spent, reached = objective(seed), 0.0, float("inf")

        def trial(trial, fit=fit):
            return fit(
                {"trees": trial.suggest_int("trees", 50, 1000), "rate": trial.suggest_float("rate", 0.1, 0.3)}
            ).fitness

        for _ in range(trials):
            spent += timed(study.optimize, trial, 1)[1]
            # No real run could stop here, since only the untouched rows show that it may.
            if reached > spent and score(**study.best_params) >= target:
                reached = spent
        results.append(
            (ours, score(tuning.winner["trees"], tuning.winner["rate"]), spent, score(**study.best_params), reached)
        )
        print(f"seed {seed}: {describe(*results[-1])}", flush=True)

    ours, _, spent, _, reached = medians = [median(column) for column in zip(*results, strict=True)]
    print(f"median: {describe(*medians)}")
    print(f"ratios: literal swarm {literal / ours:.0f}x, TPE {spent / ours:.1f}x, TPE on target {reached / ours:.1f}x")


def describe(ours, our_f1, spent, their_f1, reached):
    return f"default {ours:.1f} s, F1 {our_f1:.3f}; TPE {spent:.1f} s, F1 {their_f1:.3f}, on target at {reached:.1f} s"


if __name__ == "__main__":
    main()
