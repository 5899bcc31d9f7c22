"""`chameleon-sensor watch`"""

from contextlib import suppress
from pathlib import Path

import click

from chameleon_sensor.cli.options import json_option, state_option


@click.command()
@state_option
@json_option
def command(state: Path, as_json: bool) -> None:
    """Print the open incidents, then each one as it opens, rises or closes.

    With --json it also prints an incident as it grows. It keeps watching while the sensor restarts; Ctrl-C ends it.

    \b
    Examples:
      chameleon-sensor watch
      chameleon-sensor watch --json | jq -r 'select(.severity == "high") | .device'
    """
    from chameleon_sensor.outputs.sentence import sentence
    from chameleon_sensor.outputs.stream import subscribe
    from chameleon_sensor.present.terminal import print_json, say
    from chameleon_sensor.present.text import local_time, seconds_of
    from chameleon_sensor.store.status import read_status

    status = read_status(state)
    say(f"Watching {status.log}." if status and status.running else f"Waiting for a sensor to start on {state}.")
    shown: dict[str, tuple[str, ...]] = {}
    with suppress(KeyboardInterrupt):
        for incident in subscribe(state):
            if as_json:
                print_json([incident])
            elif shown.get(incident.id) != (news := (incident.severity, incident.kind, incident.status)):
                shown[incident.id] = news
                click.echo(f"{local_time(seconds_of(incident.last_seen))}  {sentence(incident)}")
