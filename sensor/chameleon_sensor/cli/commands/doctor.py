"""`doctor`: why the sensor might be blind."""

from pathlib import Path

import click

from chameleon_sensor.cli.options import json_option, state_option

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.option("--log", type=_PATH, metavar="PATH", help="Zeek's conn.log.  [default: the sensor's]")
@click.option(
    "--config",
    type=_PATH,
    envvar="CHAMELEON_CONFIG",
    metavar="FILE",
    help="The configuration.  [default: the sensor's]",
)
@state_option
@json_option
@click.pass_context
def command(ctx: click.Context, log: Path | None, config: Path | None, state: Path, as_json: bool) -> None:
    """Check the set-up, and name each fault with its fix.

    Exits with 1 if it finds a fault. `?` marks a check that had too little to go by.

    \b
    Examples:
      sudo chameleon-sensor doctor
      chameleon-sensor doctor --log /opt/zeek/logs/current/conn.log
      chameleon-sensor doctor --json | jq 'select(.ok | not)'
    """
    from chameleon_sensor.checks.examination import examine
    from chameleon_sensor.present.terminal import print_findings, print_json, say
    from chameleon_sensor.present.text import count

    findings = examine(state, config, log)
    faults = sum(not finding.ok for finding in findings)
    if as_json:
        print_json(findings)
    else:
        print_findings(findings)
        say(f"{count(faults, 'fault')} found." if faults else "No faults found.")
    ctx.exit(1 if faults else 0)
