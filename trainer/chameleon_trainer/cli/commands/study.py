from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from chameleon_sensor.present.terminal import print_table
from chameleon_trainer.cli import table_options as shared
from chameleon_trainer.cli.table_options import POSITIVE, Experiment, percent

MODELS = ("forest", "boosting", "perceptron")
OPTIMISERS = ("pso", "tpe", "cma-es", "nelder-mead", "random", "smac", "grid", "sobol")


@click.command()
@shared.experiment("study.json")
@shared.test_option
@click.option("--model", "models", type=click.Choice(MODELS), multiple=True, default=MODELS, help="[default: all]")
@click.option(
    "--optimiser", "optimisers", type=click.Choice(OPTIMISERS), multiple=True, default=OPTIMISERS, help="[default: all]"
)
@click.option("--rows", type=POSITIVE, default=3000, show_default=True, help="Rows to draw from the table.")
@click.option(
    "--repeats", type=POSITIVE, default=8, show_default=True, help="Under 6, no difference can be significant."
)
@click.option("--budget", type=POSITIVE, default=9, show_default=True, help="Points for each optimiser.")
def command(
    run: Experiment,
    test: Path | None,
    models: tuple[str, ...],
    optimisers: tuple[str, ...],
    rows: int,
    repeats: int,
    budget: int,
) -> None:
    """Measure what is lost and saved by tuning on a sample.

    Each model is tuned by each optimiser on 1/12, 1/6, 1/2 and all of the training rows, then trained on all of them
    and tested. Wilcoxon tests compare each sample with all the rows. The defaults suit two cores.

    \b
    Examples:
      chameleon-trainer study unsw.csv --drop id,attack_cat
      chameleon-trainer study flows.parquet --model forest --rows 100000 --repeats 50 --budget 100
    """
    from chameleon_trainer.papers.study import StudySettings, run_study

    settings = StudySettings(tuple(dict.fromkeys(models)), tuple(dict.fromkeys(optimisers)), rows, repeats, budget)
    tables = run.load(test)
    with shared.evaluating(run.jobs, None, run.journal) as evaluator:
        study = run_study(*tables, settings, evaluator, run.seed)
    run.finish(settings, study)
    if run.as_json:
        return
    by_sample = defaultdict(list)
    for comparison in study.comparisons:
        by_sample[comparison.model, comparison.sample].append(comparison)
    print_table(
        ["model", "sample", "accuracy %", "CPU-seconds", "memory MB", "same accuracy", "mean gain"],
        [
            (
                model,
                sample,
                percent(fmean(cell.accuracy.mean for cell in cells)),
                f"{fmean(cell.seconds.mean for cell in cells):.2f}",
                f"{fmean(cell.memory_mb.mean for cell in cells):.1f}",
                "" if sample == "all" else f"{sum(cell.accuracy.change == 'same' for cell in cells)} of {len(cells)}",
                "" if sample == "all" else f"{fmean(cell.gain for cell in cells):.2f}",
            )
            for (model, sample), cells in by_sample.items()
        ],
    )
