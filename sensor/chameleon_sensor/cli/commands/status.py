"""`status`: is it working, and is anything wrong?"""

from pathlib import Path

import click

from chameleon_sensor.cli.options import json_option, state_option


@click.command()
@state_option
@json_option
def command(state: Path, as_json: bool) -> None:
    """Show whether the sensor is working, and what it has found.

    \b
    Examples:
      chameleon-sensor status
      chameleon-sensor status --json | jq .lag_seconds
    """
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.status import print_status

    print_status(Snapshot.existing(state), as_json=as_json)
