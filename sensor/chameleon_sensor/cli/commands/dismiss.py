"""`dismiss`: this behaviour, on this device, is fine."""

from pathlib import Path

import click

from chameleon_sensor.cli.arguments import comment_option, expires_option, incidents_argument
from chameleon_sensor.cli.options import json_option, state_option


@click.command()
@incidents_argument
@comment_option
@expires_option
@state_option
@json_option
def command(prefixes: tuple[str, ...], comment: str, expires: float | None, state: Path, as_json: bool) -> None:
    """Say that this behaviour is fine on this device.

    The incident closes, and what it lists as behaviours does not alert again. A different attack on the device still
    does. `allow list` shows the rules that this makes; `allow remove` or `resolve` takes them back.

    \b
    Examples:
      chameleon-sensor dismiss 7f3a --comment "the NAS's nightly backup"
      chameleon-sensor dismiss 7f3a 91c0 --expires 7d
    """
    from chameleon_sensor.verdicts.deciding import decide

    decide(state, prefixes, "dismissed", comment, expires, as_json=as_json)
