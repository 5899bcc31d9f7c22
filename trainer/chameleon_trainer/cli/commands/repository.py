"""`chameleon-trainer repository`: what an operator does to a repository between rounds."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chameleon_sensor.bundle.manifest import read_manifest
from chameleon_sensor.cli.options import json_option
from chameleon_sensor.present.terminal import print_json, print_paragraph, print_table
from chameleon_sensor.present.text import local_time
from chameleon_sensor.update.index import head

if TYPE_CHECKING:
    from chameleon_trainer.publish.repository import Repository

_FOLDER = click.Path(path_type=Path, file_okay=False)

root_key_option = click.option(
    "--root-key",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="The root key's file, if it was taken out of WORK/keys.",
)


def folder_options(function: Callable[..., None]) -> Any:
    work = click.option("--work", type=_FOLDER, required=True, help="The work folder of `adapt`.")
    folder = click.option("--repository", "folder", type=_FOLDER, required=True, help="The published folder.")
    return work(folder(function))


def _open(work: Path, folder: Path) -> Repository:
    from chameleon_trainer.publish.repository import Repository

    return Repository(work, folder)


@click.group()
def command() -> None:
    """List, promote or withdraw releases; renew the root; rotate keys."""


@command.command()
@folder_options
@json_option
def show(work: Path, folder: Path, as_json: bool) -> None:
    """List the releases, and say when each role expires.

    \b
    Example:
      chameleon-trainer repository show --work work --repository public
    """
    ledger = _open(work, folder).ledger()
    if as_json:
        print_json([ledger])
        return
    heads = {head(ledger.releases, "canary"): "live on canaries", head(ledger.releases, "stable"): "live"}
    releases = [
        (
            entry.version,
            local_time(entry.published_at),
            entry.channel,
            "withdrawn" if entry.withdrawn else heads.get(entry, ""),
        )
        for entry in reversed(ledger.releases)
    ]
    print_table(("RELEASE", "PUBLISHED", "CHANNEL", "STATE"), releases)
    click.echo()
    print_table(("ROLE", "EXPIRES"), [(role, local_time(expires)) for role, expires in ledger.expires.items()])


@command.command()
@click.argument("version", required=False)
@folder_options
def promote(version: str | None, work: Path, folder: Path) -> None:
    """Move a canary release, by default the newest, to the stable channel.

    \b
    Example:
      chameleon-trainer repository promote 2027.01.09-1 --work work --repository public
    """
    print_paragraph(f"{_open(work, folder).promote(version).version} is now the stable release.")


@command.command()
@click.argument("version")
@folder_options
def withdraw(version: str, work: Path, folder: Path) -> None:
    """Take a release back. At their next check, gateways that run it move to the last good one.

    \b
    Example:
      chameleon-trainer repository withdraw 2027.01.09-1 --work work --repository public
    """
    repository = _open(work, folder)
    repository.withdraw(version)
    stable, canary = (
        read_manifest(bundle).version for bundle in (repository.live("stable"), repository.live("canary"))
    )
    print_paragraph(f"Withdrew {version}. Stable gateways will run {stable}, and canaries {canary}.")


@command.command("renew-root")
@folder_options
@root_key_option
def renew_root(work: Path, folder: Path, root_key: Path | None) -> None:
    """Sign the root for five more years. Gateways follow by themselves.

    \b
    Example:
      chameleon-trainer repository renew-root --work work --repository public --root-key /media/key/root.pem
    """
    repository = _open(work, folder)
    repository.change_root(root_key)
    root = repository.keys.root()
    print_paragraph(f"Root {root.version} lasts until {root.expires:%Y-%m-%d}.")


@command.command()
@click.argument("roles", nargs=-1, required=True, type=click.Choice(("root", "targets", "snapshot", "timestamp")))
@folder_options
@root_key_option
def rotate(roles: tuple[str, ...], work: Path, folder: Path, root_key: Path | None) -> None:
    """Replace the keys of these roles. Gateways follow by themselves, and then refuse the old keys.

    \b
    Examples:
      chameleon-trainer repository rotate targets snapshot timestamp --work work --repository public
      chameleon-trainer repository rotate root --work work --repository public --root-key /media/key/root.pem
    """
    repository = _open(work, folder)
    repository.change_root(root_key, roles)
    print_paragraph(f"Root {repository.keys.root().version} has new keys for: {', '.join(dict.fromkeys(roles))}.")
    if "root" in roles:
        print_paragraph(f"The old root key is of no more use. Move {repository.keys.file('root')} off this machine.")
