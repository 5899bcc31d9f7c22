"""`chameleon-trainer evaluate`"""

import tempfile
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.cli.options import json_option
from chameleon_sensor.errors import UserError
from chameleon_sensor.files import write_atomically
from chameleon_sensor.present.terminal import print_json, say
from chameleon_trainer.cli import capture_options as options

if TYPE_CHECKING:
    from chameleon_trainer.recipe.choose import Method

_PATH = click.Path(path_type=Path)
CROSS_VALIDATED = (
    "Cross-validated: each case was scored by a model that trained on neither its host's group nor its attack's."
)


@click.command()
@options.data_argument
@options.benign_option
@click.option("--model", type=_PATH, metavar="BUNDLE", help="The bundle to judge.  [default: the starter bundle]")
@click.option("--cross-validate", is_flag=True, help="Judge the recipe: train it on some groups, and score the others.")
@click.option("--keep", type=_PATH, metavar="DIR", help="Keep the bundles that --cross-validate trains.")
@click.option(
    "--at",
    type=click.FloatRange(0, 1),
    default=0.6,
    show_default=True,
    help="How far into a log a graft or upset starts.",
)
@json_option
@click.option(
    "--html", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE", help="Write a page with plots."
)
@options.select_option
@options.seed_option
@options.effort_option
def command(
    data: tuple[Path, ...],
    benign: tuple[Path, ...],
    model: Path | None,
    cross_validate: bool,
    keep: Path | None,
    at: float,
    as_json: bool,
    html: Path | None,
    select: Method,
    seed: int,
    effort: float,
) -> None:
    """Measure false incidents, attacks caught and time to catch.

    DATA are labelled conn logs or folders of them, as for `train`. Recorded and simulated attacks are grafted into
    the benign ones, and reported apart.

    \b
    Examples:
      chameleon-trainer evaluate --benign last-week/ --model bundle
      chameleon-trainer evaluate captures/ --cross-validate --html report.html
    """
    from chameleon_sensor.bundle.load import load_bundle
    from chameleon_trainer.data.captures import load_captures
    from chameleon_trainer.judge import report
    from chameleon_trainer.judge.cases import real_cases, staged_cases
    from chameleon_trainer.judge.replay import replay
    from chameleon_trainer.recipe.progress import showing, watched

    if (cross_validate and model) or (keep and not cross_validate):
        raise click.UsageError("Give either --model, or --cross-validate with an optional --keep.")
    if html and not html.parent.is_dir():
        raise UserError(f"Cannot write {html}: there is no folder {html.parent}; make it, or give another path")
    captures = load_captures(data, benign=benign, warn=say)
    cases = chain(real_cases(captures, at), staged_cases(captures, at))
    with showing(), tempfile.TemporaryDirectory() as scratch:
        if cross_validate:
            from chameleon_trainer.recipe.cross_validate import folder_of, train_folds

            folds = keep or Path(scratch)
            pairing = train_folds(captures, folds, seed=seed, select=select, effort=effort)
            bundles = {pair: load_bundle(folds / folder_of(pair)) for pair in pairing.pairs}
            judged = ((bundles[pair], case) for case in cases if (pair := pairing.blind_to(case.groups)))
            method = CROSS_VALIDATED
        else:
            bundle = load_bundle(model or STARTER)
            judged = ((bundle, case) for case in cases)
            method = f"Bundle {bundle.manifest.version}. The figures count only if it was not trained on these logs."
        evaluation = report.Evaluation(method, [replay(*each) for each in watched(judged, "Replaying", "cases")])
    if as_json:
        print_json([report.as_record(evaluation)])
    else:
        report.print_text(evaluation)
    if html:
        write_atomically(html, report.render_html(evaluation).encode())
