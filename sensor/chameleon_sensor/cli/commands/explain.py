"""`explain`: one incident at length."""

from pathlib import Path

import click

from chameleon_sensor.cli.arguments import incident_argument
from chameleon_sensor.cli.options import json_option, state_option


@click.command()
@incident_argument
@state_option
@json_option
def command(prefix: str, state: Path, as_json: bool) -> None:
    """Say what happened in an incident, and what to do.

    ID is from `chameleon-sensor incidents`; its first few characters will do.

    \b
    Examples:
      chameleon-sensor explain 7f3a
      chameleon-sensor explain 7f3a --json | jq -r '.filters[0].command'
    """
    from chameleon_sensor.present.incidents import print_explanation
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_json
    from chameleon_sensor.store.incidents import find_incident

    (explanation,) = Snapshot.existing(state).explanations([find_incident(state, prefix)])
    if as_json:
        print_json([explanation])
    else:
        print_explanation(explanation)
