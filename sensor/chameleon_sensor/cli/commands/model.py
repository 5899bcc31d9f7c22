"""`chameleon-sensor model`: see, update and roll back the bundle in use."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from chameleon_sensor.cli.options import config_option, json_option, state_option
from chameleon_sensor.errors import UserError
from chameleon_sensor.present.terminal import print_json, print_paragraph, print_table

if TYPE_CHECKING:
    from chameleon_sensor.update.index import Channel


@click.group()
def command() -> None:
    """See, update or roll back the model.

    A running sensor swaps to the new choice within seconds, and keeps what it knows of each device.
    """


@command.command()
@state_option
@json_option
def show(state: Path, as_json: bool) -> None:
    """Say which model is in use, and why.

    \b
    Examples:
      chameleon-sensor model show
      chameleon-sensor model show --json | jq -r .version
    """
    from chameleon_sensor.update.standing import read_standing

    standing = read_standing(state)
    if as_json:
        print_json([standing])
    else:
        print_table((), standing.lines())


@command.command()
@click.option("--from", "url", metavar="URL", help="The repository's address.  [default: `url` under [update]]")
@click.option(
    "--trust",
    type=click.Path(path_type=Path, readable=False),
    metavar="ROOT.json",
    help="The repository's metadata/1.root.json, copied by a way that you trust.  [default: `trust` under [update]]",
)
@click.option(
    "--channel", type=click.Choice(("stable", "canary")), help="[default: `channel` under [update], or stable]"
)
@click.option("--force", is_flag=True, help="Install a release that was rolled back here, or that fails the trial.")
@state_option
@config_option
def update(
    url: str | None, trust: Path | None, channel: Channel | None, force: bool, state: Path, config: Path | None
) -> None:
    """Check for a new model now, and install it if it passes every check.

    Exits 0 if the gateway is then as its channel and its owner want it, and 2 with the cause if not.

    \b
    Examples:
      chameleon-sensor model update
      chameleon-sensor model update --from https://models.example.net --trust 1.root.json
    """
    from chameleon_sensor.update.check import Order, check
    from chameleon_sensor.update.site import find_config

    configured = find_config(state, config)
    settings = configured.update
    url, root = url or settings.url, trust or settings.trust
    if not url or not root:
        raise UserError("no repository is set; give --from and --trust, or set `url` and `trust` under [update]")
    result = check(state, Order(url, Path(root), channel or settings.channel, force), configured)
    if result.cause:
        raise UserError(f"the update was refused ({result.cause}): {result.detail}")
    print_paragraph(f"Model update: {result.detail}.")


@command.command()
@state_option
def rollback(state: Path) -> None:
    """Go back to the model before this one, and block this version.

    Later releases are installed as usual. `model update --force` lifts the block.

    \b
    Example:
      chameleon-sensor model rollback
    """
    from chameleon_sensor.bundle.manifest import read_manifest
    from chameleon_sensor.bundle.shelf import Shelf

    shelf = Shelf(state)
    blocked = shelf.roll_back()
    print_paragraph(f"Went back to {read_manifest(shelf.current()).version}; {blocked.version} is blocked.")
