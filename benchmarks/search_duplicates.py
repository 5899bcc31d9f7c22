"""What NSGA-II gains by removing repeated subsets, on pooled NSL-KDD, over the same generations and seeds.

python benchmarks/search_duplicates.py DATA_FOLDER
"""

from pathlib import Path

import click
import numpy as np

from chameleon_trainer.papers.benchmarks import Benchmarks
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.nsga2 import SubsetSearch
from chameleon_trainer.selection.pareto import NetworkError, subsets_of

SIZES = (3, 6, 12)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=5, show_default=True)
@click.option("--generations", default=30, show_default=True)
def main(data, seeds, generations):
    table = Benchmarks(data).nsl_pooled
    results = {True: [], False: []}
    for seed in range(seeds):
        objective = NetworkError.sampled(table.features, table.labels, None, None, seed)
        with Evaluator(1) as evaluator:
            for distinct, rows in results.items():
                search = SubsetSearch(
                    len(table.names),
                    seed=seed,
                    budget=10**6,
                    generations=generations,
                    largest=SIZES[-1],
                    distinct=distinct,
                )
                evaluator.search(search, objective)
                tried = subsets_of(search.trials)
                errors = [min(subset.error for subset in tried if len(subset.columns) <= size) for size in SIZES]
                rows.append([len(set(search.survivors)), len(tried), *errors])
    print(f"means: different survivors of 30, subsets tried, least error on at most {SIZES} features")
    for distinct, rows in results.items():
        print("removed" if distinct else "kept   ", *(f"{mean:.4g}" for mean in np.mean(rows, axis=0)))
    print("seeds on which removal has the lower error:", (np.array(results[True]) < results[False])[:, 2:].sum(axis=0))


if __name__ == "__main__":
    main()
