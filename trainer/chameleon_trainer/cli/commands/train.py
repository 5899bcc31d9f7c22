"""`chameleon-trainer train`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.errors import UserError
from chameleon_sensor.present.terminal import say
from chameleon_trainer.cli.capture_options import (
    benign_option,
    data_argument,
    effort_option,
    seed_option,
    select_option,
)

if TYPE_CHECKING:
    from chameleon_trainer.recipe.choose import Method


@click.command()
@data_argument
@benign_option
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="BUNDLE", help="The folder to write.")
@select_option
@seed_option
@effort_option
@click.option(
    "--parent",
    metavar="BUNDLE",
    help="Keep this bundle's trees and learn a correction; `starter` is the one that ships.",
)
@click.option(
    "--name", metavar="TEXT", help="The bundle's version, as incidents will show it.  [default: from its content]"
)
def command(
    data: tuple[Path, ...],
    benign: tuple[Path, ...],
    out: Path,
    select: Method,
    seed: int,
    effort: float,
    parent: str | None,
    name: str | None,
) -> None:
    """Train a bundle for the sensor.

    DATA are conn logs with a `label` column, or folders of them. An index.tsv beside them may give each one's
    kind, device and group. Simulated devices and attacks are always added, so benign logs alone are enough.

    \b
    Examples:
      chameleon-trainer train captures/ --out bundle
      chameleon-trainer train --benign /opt/zeek/logs --parent starter --out bundle
    """
    import msgspec

    from chameleon_sensor.bundle.manifest import Version
    from chameleon_trainer.data.captures import load_captures

    try:
        msgspec.convert(name, Version | None)
    except msgspec.ValidationError:
        raise UserError(f"--name {name!r} will not do; use up to 64 letters, digits, dots and hyphens") from None
    captures = load_captures(data, benign=benign, warn=say)

    from chameleon_trainer.recipe.progress import showing
    from chameleon_trainer.recipe.train import train

    ancestor = STARTER if parent == "starter" else Path(parent) if parent else None
    with showing():
        manifest = train(captures, out, seed=seed, select=select, effort=effort, parent=ancestor, version=name)
    say(f"Wrote {out}: version {manifest.version}, on {len(manifest.classifier.features)} features.")
    say(f"Try it with: chameleon-sensor scan --model {out} conn.log")
