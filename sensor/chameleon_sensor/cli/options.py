"""Options that mean the same in every command."""

from pathlib import Path

import click

from chameleon_sensor.config.places import SERVICE_CONFIG, SERVICE_STATE, default_config, default_state

state_option = click.option(
    "--state",
    type=click.Path(path_type=Path, file_okay=False, readable=False),
    envvar="CHAMELEON_STATE",
    default=default_state,
    metavar="DIR",
    help=f"The sensor's state folder.  [default: {SERVICE_STATE} if it exists, else ~/.local/state/chameleon]",
)

_FILE = click.Path(path_type=Path, readable=False)

config_option = click.option(
    "--config",
    type=_FILE,
    envvar="CHAMELEON_CONFIG",
    default=default_config,
    metavar="FILE",
    help=f"The configuration file.  [default: {SERVICE_CONFIG} if it exists]",
)

given_config_option = click.option("--config", type=_FILE, metavar="FILE", help="A configuration file to apply.")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
