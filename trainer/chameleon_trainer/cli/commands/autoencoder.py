from pathlib import Path

import click

from chameleon_sensor.present.terminal import print_paragraph, print_table
from chameleon_trainer.cli import table_options as shared
from chameleon_trainer.cli.table_options import Experiment, percent


@click.command()
@shared.experiment("autoencoder.json")
@shared.test_option
@shared.scheduler_option
@click.option("--features", metavar="COLUMNS", multiple=True, help="Its inputs.  [default: the search chooses]")
@click.option("--budget", type=shared.POSITIVE, default=24, show_default=True, help="Designs to try.")
@click.option(
    "--hold-out-types", is_flag=True, help="Choose design and thresholds on attack types left out of training."
)
def command(
    run: Experiment,
    test: Path | None,
    scheduler: str | None,
    features: tuple[str, ...],
    budget: int,
    hold_out_types: bool,
) -> None:
    """Search for an autoencoder that detects a table's attacks.

    It learns from benign rows, and is scored alone and together with trees: on --test, or else on a fifth of the
    rows. The ROC curve and the threshold sweep are drawn beside the report.

    \b
    Examples:
      chameleon-trainer autoencoder unsw.csv --drop id,attack_cat
      chameleon-trainer autoencoder KDDTrain+.txt --test KDDTest+.txt --names nsl-kdd \\
          --negative normal --drop difficulty --hold-out-types
    """
    from chameleon_trainer.papers.detector import DetectorSettings, build_detector
    from chameleon_trainer.papers.plots import plot_detector

    settings = DetectorSettings(budget, tuple(shared.listed(features)), hold_out_types)
    tables = run.load(test)
    with shared.evaluating(run.jobs, scheduler, run.journal) as evaluator:
        detector = build_detector(*tables, settings, evaluator, run.seed)
    run.finish(settings, detector, plot_detector(detector))
    if run.as_json:
        return
    design, tuned = detector.design, detector.alone.test_best
    print_paragraph(
        f"Layers {'-'.join(map(str, design.widths))}, {design.loss}, L2 {design.l2:g}, dropout {design.dropout:g}, "
        f"batch {design.batch}, on {', '.join(detector.features)}."
    )
    click.echo("\nOn the test rows, with thresholds from training data:")
    rows = [
        shared.measures_row("alone", detector.alone.test),
        shared.measures_row("with trees", detector.with_trees.test),
    ]
    print_table(shared.MEASURES_HEADER, rows)
    click.echo()
    print_paragraph(
        f"With its threshold tuned on the test labels, as in the paper, it reaches F1 {percent(tuned.f1)} alone, "
        f"at {percent(tuned.false_positive_rate)}% false positives."
    )
