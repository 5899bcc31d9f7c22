"""Does tuning on a sample cost accuracy? Paired tests of each sample size against all the rows."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.stats import wilcoxon

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import mixed
from chameleon_trainer.papers.study_cell import Cell
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.search.optimiser import Listed, Trial

SHARES = {"1/12": 1 / 12, "1/6": 1 / 6, "1/2": 1 / 2, "all": 1.0}
SIGNIFICANCE = 0.05
FEWEST_OF_A_LABEL = 60  # leaves four in a twelfth of the training rows

Change = Literal["worse", "same", "better"]
CHANGES: list[Change] = ["worse", "same", "better"]


class StudySettings(msgspec.Struct, frozen=True):
    models: tuple[str, ...]
    optimisers: tuple[str, ...]
    rows: int
    repeats: int
    budget: int


class Test(msgspec.Struct, frozen=True):
    mean: float
    p: float
    change: Change  # from tuning on all the rows


class Comparison(msgspec.Struct, frozen=True):
    model: str
    optimiser: str
    sample: str
    accuracy: Test
    seconds: Test
    memory_mb: Test
    gain: int


class Study(msgspec.Struct, frozen=True):
    rows: int
    comparisons: list[Comparison]
    trace: list[Trial]


def paired_test(
    sample: NDArray[np.float64], whole: NDArray[np.float64], more_is_better: bool, decimals: int = 12
) -> Test:
    differences = np.round(sample - whole, decimals)  # equal differences must tie
    if not differences.any():
        return Test(float(sample.mean()), 1.0, "same")
    p = float(wilcoxon(differences).pvalue)
    rose = wilcoxon(differences, alternative="greater").pvalue < 0.5
    return Test(
        float(sample.mean()), p, "same" if p >= SIGNIFICANCE else "better" if rose == more_is_better else "worse"
    )


def gain_level(accuracy: Change, memory: Change) -> int:
    """1 to 9. Accuracy decides the third of the scale, and memory the place within it."""
    return 3 * CHANGES.index(accuracy) + CHANGES.index(memory) + 1


def compare(trials: Sequence[Trial]) -> list[Comparison]:
    cells = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.point["repeat"]):
        point, outcome = trial.point, trial.outcome
        figures = (outcome.fitness, outcome.cost, outcome.found["memory_mb"])
        cells[point["model"], point["optimiser"], point["share"]].append(figures)

    names = {share: name for name, share in SHARES.items()}
    comparisons = []
    for (model, optimiser, share), repeats in cells.items():
        sample, whole = np.array(repeats).T, np.array(cells[model, optimiser, 1.0]).T
        accuracy, seconds = paired_test(sample[0], whole[0], True), paired_test(sample[1], whole[1], False)
        memory = paired_test(sample[2], whole[2], False, decimals=0)  # less than a megabyte is the allocator's whim
        gain = gain_level(accuracy.change, memory.change)
        comparisons.append(Comparison(model, optimiser, names[share], accuracy, seconds, memory, gain))
    return comparisons


def run_study(table: Table, test: Table | None, settings: StudySettings, evaluator: Evaluator, seed: int) -> Study:
    table = table.rows(mixed(np.arange(len(table)), table.labels, seed)[: settings.rows])
    if (fewest := min(table.labels.sum(), (~table.labels).sum())) < FEWEST_OF_A_LABEL:
        raise UserError(
            f"the rarer label has {fewest} of the study's {len(table)} rows, and a twelfth of that is too few; "
            f"it needs {FEWEST_OF_A_LABEL}: raise --rows, or give more data"
        )
    grid = itertools.product(range(settings.repeats), settings.models, settings.optimisers, SHARES.values())
    cells = Listed([dict(zip(("repeat", "model", "optimiser", "share"), cell, strict=True)) for cell in grid])
    evaluator.search(cells, Cell(table, test, settings.budget, seed))
    return Study(len(table), compare(cells.trials), cells.trials)
