"""`chameleon-trainer adapt`: one round of the loop."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.cli.options import json_option
from chameleon_sensor.present.terminal import print_json, print_paragraph, print_table, say
from chameleon_sensor.update.index import Channel
from chameleon_trainer.cli.table_options import OUTPUT, POSITIVE, seed_option
from chameleon_trainer.cli.zeek_options import zeek_options
from chameleon_trainer.feed.zeek import Zeek

if TYPE_CHECKING:
    from chameleon_trainer.adapt.report import Report

LISTED_FILES = 10  # of each state; the report has them all

_FOLDER = click.Path(path_type=Path, file_okay=False)


@click.command()
@click.option("--feed", type=_FOLDER, required=True, help="Holds benign/, malicious/ and unlabelled/. It is only read.")
@click.option(
    "--work", type=_FOLDER, required=True, help="For the keys, the data set and the reports. Keep it private."
)
@click.option("--repository", type=_FOLDER, required=True, help="The folder that a web server serves to gateways.")
@click.option("--channel", type=click.Choice(get_args(Channel)), default="stable", show_default=True)
@click.option("--metrics", type=OUTPUT, help="For node-exporter.  [default: WORK/chameleon-trainer.prom]")
@click.option(
    "--start",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    metavar="BUNDLE",
    help="What the first round starts from.  [default: the starter bundle]",
)
@click.option("--effort", type=click.FloatRange(0.05, 4), default=1.0, help="Scales the simulations.  [default: 1]")
@click.option("--jobs", type=POSITIVE, help="Files to read at once.  [default: the number of cores, up to 8]")
@zeek_options
@seed_option
@json_option
def command(
    feed: Path,
    work: Path,
    repository: Path,
    channel: Channel,
    metrics: Path | None,
    start: Path | None,
    effort: float,
    jobs: int | None,
    zeek: Zeek | None,
    seed: int,
    as_json: bool,
) -> None:
    """Learn from the feed's new files, and publish the result if it beats the live model.

    The feed's folders hold PCAPs or conn logs, and each subfolder of them is one site. Run this daily, new files or
    not: it also renews the repository's signatures. It exits 0 whether or not the candidate passes.

    \b
    Examples:
      chameleon-trainer adapt --feed feed --work work --repository public
      chameleon-trainer adapt --feed feed --work work --repository public --channel canary
    """
    from chameleon_trainer.adapt.round import Round
    from chameleon_trainer.feed.intake import default_jobs
    from chameleon_trainer.publish.repository import Repository

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a round that is stopped says so
    report, file = Round(
        feed=feed,
        repository=Repository(work, repository),
        say=say,
        metrics=metrics or work / "chameleon-trainer.prom",
        zeek=zeek,
        jobs=jobs or default_jobs(),
        channel=channel,
        start=start or STARTER,
        seed=seed,
        effort=effort,
    ).run()
    if as_json:
        print_json([report])
    else:
        _print(report, file)


def _print(report: Report, file: Path) -> None:
    held_out = {member.path for member in report.added if member.held_out}
    for state in report.files.__struct_fields__:
        files, title = getattr(report.files, state), state.replace("_", " ").capitalize()
        for name, remark in list(files.items())[:LISTED_FILES]:
            print_paragraph(f"{title} {name}: {remark}{'; held out' * (name in held_out)}")
        if len(files) > LISTED_FILES:
            print_paragraph(f"{title}: {len(files) - LISTED_FILES:,} more")
    for site, warning in report.warnings.items():
        print_paragraph(f"Warning: in {site}, {warning}.")
    if report.labels:
        print_paragraph(f"Labels: {', '.join(f'{count:,} {name}' for name, count in report.labels.items())}")
    for attempt in report.attempts:
        print_paragraph(f"Candidate: {attempt.candidate}")
        print_table((), [("ok" if each.met else "FAIL", each.name, each.detail) for each in attempt.gate], "  ")
    print_paragraph(f"{str(report.outcome).capitalize()}: {report.reason}.")
    print_paragraph(f"Report: {file}")
