"""`resolve`: it was real, and has been dealt with."""

from pathlib import Path

import click

from chameleon_sensor.cli.arguments import comment_option, incidents_argument
from chameleon_sensor.cli.options import json_option, state_option


@click.command()
@incidents_argument
@comment_option
@state_option
@json_option
def command(prefixes: tuple[str, ...], comment: str, state: Path, as_json: bool) -> None:
    """Say that an incident was real, and has been dealt with.

    The incident closes. If the behaviour comes back, it alerts again, even if you had dismissed this incident.

    \b
    Examples:
      chameleon-sensor resolve 7f3a
      chameleon-sensor resolve 7f3a --comment "reset it and changed the password"
    """
    from chameleon_sensor.verdicts.deciding import decide

    decide(state, prefixes, "resolved", comment, None, as_json=as_json)
