"""`chameleon-sensor run`"""

from pathlib import Path

import click

from chameleon_sensor.cli.options import config_option, state_option


@click.command()
@click.option(
    "--log",
    type=click.Path(path_type=Path, readable=False),
    help="Zeek's live conn.log, or its folder.  [default: the first of Zeek's usual places that exists]",
)
@state_option
@click.option("--listen", metavar="HOST:PORT", help="Where to serve the page and /metrics.  [default: 127.0.0.1:9478]")
@click.option(
    "--model",
    type=click.Path(path_type=Path, readable=False),
    metavar="BUNDLE",
    help="Run this bundle, and take no updates.",
)
@config_option
def command(log: Path | None, state: Path, listen: str | None, model: Path | None, config: Path | None) -> None:
    """Follow Zeek's conn.log, and raise incidents as they happen.

    It carries on from where it last stopped, through Zeek's archives if need be. SIGHUP reloads the configuration,
    and SIGTERM or Ctrl-C stops it.

    \b
    Examples:
      chameleon-sensor run
      chameleon-sensor run --log ./conn.log --state ./state --listen 127.0.0.1:9000
    """
    from chameleon_sensor.daemon.signals import Signals

    signals = Signals()

    from chameleon_sensor.daemon.service import serve
    from chameleon_sensor.daemon.setup import Arguments
    from chameleon_sensor.daemon.systemd import start_logging

    start_logging()
    serve(Arguments(state.absolute(), config, log, listen, model), signals)
