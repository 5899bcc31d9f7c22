from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chameleon_sensor.errors import UserError
from chameleon_sensor.present.terminal import print_paragraph, print_table
from chameleon_trainer.cli import table_options as shared
from chameleon_trainer.cli.table_options import POSITIVE, Experiment, evaluating, percent

if TYPE_CHECKING:
    from chameleon_trainer.data.table import Table
    from chameleon_trainer.search.evaluator import Evaluator
    from chameleon_trainer.selection.measures import Verdict

ONLY_FOR = {
    "pso": {"ensemble", "c1", "resample", "adaptive", "price", "literal"},
    "nsga2": {"max_features", "population", "keep_duplicates", "polish", "trees"},
}


@click.command()
@shared.experiment("selection.json")
@shared.test_option
@shared.scheduler_option
@click.option("--method", type=click.Choice(["pso", "nsga2"]), default="pso", show_default=True)
@click.option("--budget", type=POSITIVE, help="Points to try.  [default: 5 a swarm, 30 if adaptive; nsga2: 600]")
@click.option("--folds", type=click.IntRange(2, 100), help="Folds of the verdict.  [default: pso 5, nsga2 10]")
@click.option("--ensemble", type=click.Choice(["xgboost", "forest", "both"]), help="pso.  [default: xgboost]")
@click.option(
    "--c1",
    type=click.FloatRange(0, 4, min_open=True),
    help="pso: the pull to a particle's own best.  [default: both 1 and 2]",
)
@click.option("--resample", type=click.Choice(["none", "smote", "under"]), help="pso: balance each training fold.")
@click.option("--adaptive", is_flag=True, default=None, help="pso: adapt the constants; search depth and sampling too.")
@click.option(
    "--price",
    type=click.FloatRange(0, 1),
    help="Adaptive: the F1 that 1000 comparisons a row must earn.  [default: 0.0002]",
)
@click.option("--literal", is_flag=True, default=None, help="pso: the paper's 15 x 30 swarm, every fit in full. Slow.")
@click.option("--max-features", type=POSITIVE, help="nsga2: the largest subset.")
@click.option("--population", type=click.IntRange(4, 1000), help="nsga2.  [default: 30]")
@click.option("--keep-duplicates", is_flag=True, default=None, help="nsga2: plain NSGA-II, for comparison.")
@click.option("--polish", is_flag=True, default=None, help="nsga2: then swap features while a small forest gains.")
@click.option("--trees", type=POSITIVE, help="nsga2: trees in the verdict's forest.  [default: 50]")
def command(run: Experiment, test: Path | None, scheduler: str | None, method: str, **options: Any) -> None:
    """Select the features of a labelled CSV, Parquet or Zeek table.

    \b
    Examples:
      chameleon-trainer select flows.csv --label Label --negative BENIGN --group host
      chameleon-trainer select KDDTrain+.txt --names nsl-kdd --negative normal --drop difficulty
      chameleon-trainer select unsw.csv --method nsga2 --drop id --classes attack_cat --max-features 9
    """
    given = {name: value for name, value in options.items() if value is not None}
    for other, names in ONLY_FOR.items():
        if other != method and (stray := names & set(given)):
            raise UserError(f"--{min(stray).replace('_', '-')} belongs to --method {other}")
    if ("c1" if "adaptive" in given else "price") in given:
        raise UserError("--price needs --adaptive, and --c1 cannot go with it: that swarm sets its own constants")
    tables = run.load(test)
    with evaluating(run.jobs, scheduler, run.journal) as evaluator:
        (_by_swarm if method == "pso" else _by_nsga2)(run, *tables, evaluator, given)


def _by_swarm(run: Experiment, table: Table, test: Table | None, evaluator: Evaluator, given: dict[str, Any]) -> None:
    from chameleon_trainer.selection.by_swarm import SwarmSettings, ensemble_verdict, select_by_swarm

    settings = SwarmSettings(**given)
    selection = select_by_swarm(table, settings, evaluator, run.seed)
    chosen, search = selection.features, selection.search
    verdict = ensemble_verdict(
        table.columns(chosen), test and test.columns(chosen), search.winner, settings.folds, evaluator, run.seed
    )
    run.finish(settings, selection, method="pso", verdict=verdict)
    if not run.as_json:
        winner = ", ".join(f"{name} {value}" for name, value in search.winner.items())
        print_paragraph(f"Best of {len(search.trace)} evaluations: {winner}. F1 {percent(search.f1)} on all columns.")
        click.echo()
        print_table(["feature", "importance %"], [(name, percent(selection.importance[name])) for name in chosen])
        _print_verdict(verdict)


def _by_nsga2(run: Experiment, table: Table, test: Table | None, evaluator: Evaluator, given: dict[str, Any]) -> None:
    from chameleon_trainer.papers.plots import plot_front
    from chameleon_trainer.selection.by_nsga2 import ParetoSettings, forest_verdict, select_by_nsga2

    settings = ParetoSettings(distinct=not given.pop("keep_duplicates", False), **given)
    selection = select_by_nsga2(table, settings, evaluator, run.seed)
    chosen = selection.features
    judged = (table.columns(chosen), test and test.columns(chosen), settings, evaluator, run.seed)
    verdict = forest_verdict(*judged)
    by_class = forest_verdict(*judged, classes=True) if len(table.class_names) > 2 else None
    run.finish(settings, selection, plot_front(selection), method="nsga2", verdict=verdict, class_verdict=by_class)
    if not run.as_json:
        print_table(
            ["size", "error", "features"],
            [
                (
                    f"{len(row.features)}{' (pick)' * (row == selection.pick)}",
                    f"{row.error:.4f}",
                    ", ".join(row.features),
                )
                for row in selection.front
            ],
        )
        click.echo()
        print_paragraph(f"Selected: {', '.join(chosen)}")
        _print_verdict(verdict)
        if by_class:
            _print_verdict(by_class)


def _print_verdict(verdict: Verdict) -> None:
    from chameleon_trainer.selection.measures import ClassMeasures

    rows = []
    for title, measures in ((f"{len(verdict.folds)} folds", verdict.pooled), ("test file", verdict.test)):
        if isinstance(measures, ClassMeasures):
            rows.append([f"{title}, all classes", percent(measures.accuracy), "", "", "", ""])
            rows += [shared.measures_row(f"  {name}", own) for name, own in measures.by_class.items()]
        elif measures:
            rows.append(shared.measures_row(title, measures))
    click.echo()
    print_table(shared.MEASURES_HEADER, rows)
