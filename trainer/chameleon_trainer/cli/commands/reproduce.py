from pathlib import Path
from typing import TYPE_CHECKING

import click

from chameleon_sensor.present.terminal import print_heading, print_json, print_paragraph, print_table, say
from chameleon_trainer.cli import table_options as shared

if TYPE_CHECKING:
    from chameleon_trainer.papers.reproduce import Row

NAMES = ("nsl-swarm", "nsl-autoencoder", "nsl-nsga2", "unsw-nsga2", "unsw-autoencoder")
RESULTS = {True: "met", False: "MISSED", None: ""}


@click.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the benchmark files.",
)
@click.option("--only", type=click.Choice(NAMES), multiple=True, help="Run these experiments alone.")
@click.option("--json", "as_json", is_flag=True, help="Print one object a line.")
@click.option("--journal", type=shared.OUTPUT, help="Keep evaluations in this file, and resume from it.")
@shared.seed_option
@shared.jobs_option
@shared.scheduler_option
def command(
    data: Path,
    only: tuple[str, ...],
    as_json: bool,
    journal: Path | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Rerun the papers' experiments on NSL-KDD and UNSW-NB15.

    The folder needs KDDTrain+.txt, KDDTest+.txt and UNSW_NB15_82332-rows.csv, plain or gzipped.

    \b
    Examples:
      chameleon-trainer reproduce --data benchmarks/
      chameleon-trainer reproduce --data benchmarks/ --only nsl-nsga2 --json
    """
    from chameleon_trainer.papers.benchmarks import FILES, Benchmarks
    from chameleon_trainer.papers.reproduce import EXPERIMENTS

    names = [name for name in NAMES if name in only or not only]
    files = Benchmarks(data)
    for file in FILES:
        needed = any(name.startswith("nsl" if file.startswith("KDD") else "unsw") for name in names)
        if needed and not files.is_original(file):
            say(f"Warning: {files.path(file)} differs from the file in docs/papers.md, so its figures will too.")

    rows = []
    with shared.evaluating(jobs, scheduler, journal) as evaluator:
        for name in names:
            say(f"Running {name}.")
            for row in EXPERIMENTS[name](files, evaluator, seed):
                rows.append(row)
                if as_json:
                    print_json([row])
                else:
                    _print_row(row)
    if not as_json:
        click.echo()
        print_table(
            ["data", "method", "measure", "published", "required", "measured", "result"],
            [
                (
                    r.data,
                    r.method,
                    r.measure,
                    _figure(r.published),
                    _figure(r.required),
                    _figure(r.measured),
                    RESULTS[r.met],
                )
                for r in rows
            ],
        )


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _print_row(row: Row) -> None:
    print_heading(f"{row.data}: {row.method}")
    false = "" if row.false_positive_rate is None else f", at {row.false_positive_rate:.1f}% false positives"
    for lead, text in (
        ("measured", f"{row.measure} {_figure(row.measured)}{false}"),
        ("protocol", row.protocol),
        ("features", ", ".join(row.features)),
        ("paper's", ", ".join(row.paper_features)),
        ("note", row.note),
    ):
        print_paragraph(text, f"  {lead:10}")
