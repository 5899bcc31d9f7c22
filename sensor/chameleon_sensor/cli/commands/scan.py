"""`chameleon-sensor scan`"""

from pathlib import Path

import click

from chameleon_sensor.cli.options import given_config_option, json_option

_OUTPUT = click.Path(path_type=Path, dir_okay=False, readable=False)


@click.command()
@click.argument("logs", nargs=-1, required=True, metavar="LOG...", type=click.Path(readable=False, allow_dash=True))
@json_option
@click.option("--scores", type=_OUTPUT, metavar="FILE.csv", help="Write both scores of every connection.")
@click.option("--html", type=_OUTPUT, metavar="FILE", help="Write the devices and incidents as one web page.")
@click.option("--model", type=click.Path(path_type=Path), metavar="BUNDLE", help="[default: the starter bundle]")
@given_config_option
def command(
    logs: tuple[str, ...],
    as_json: bool,
    scores: Path | None,
    html: Path | None,
    model: Path | None,
    config: Path | None,
) -> None:
    """Find incidents in finished logs.

    LOG is a conn.log (TSV or JSON, plain or gzipped), a folder of rotated logs, or - for standard input.
    Several are read as one stream, oldest first. A scan starts from no history and leaves none.

    \b
    Examples:
      chameleon-sensor scan conn.log
      chameleon-sensor scan /opt/zeek/logs --html report.html
      zcat conn.*.log.gz | chameleon-sensor scan - --json
    """
    from chameleon_sensor.cli.scanning import scan

    scan(logs, as_json=as_json, scores=scores, html=html, model=model, config=config)
