"""`export`: the owner's verdicts, for the trainer to learn from."""

from pathlib import Path

import click

from chameleon_sensor.cli.arguments import complete_incident
from chameleon_sensor.cli.options import json_option, state_option
from chameleon_sensor.errors import UserError


@click.command()
@click.argument("prefixes", metavar="[ID]...", nargs=-1, shell_complete=complete_incident)
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), required=True, metavar="DIR", help="A feed folder."
)
@click.option(
    "--log",
    "logs",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="PATH",
    help="Logs, or folders of them.  [default: the sensor's log and its archives]",
)
@click.option(
    "--days",
    type=click.IntRange(0, 365),
    default=7,
    show_default=True,
    metavar="N",
    help="History before each incident.",
)
@state_option
@json_option
def command(
    prefixes: tuple[str, ...], out: Path, logs: tuple[Path, ...], days: int, state: Path, as_json: bool
) -> None:
    """Write your verdicts as labelled logs for the trainer.

    Each dismissed or resolved incident, or each one given, becomes a conn.log of its device. The files hold addresses
    and names from your network, and stay here until you copy them.

    \b
    Examples:
      chameleon-sensor export --out feed && rsync -a feed/ trainer:/var/lib/chameleon-trainer/feed/
      chameleon-sensor export 7f3a --out feed --log /mnt/backup/zeek
    """
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_json, print_table, say
    from chameleon_sensor.present.text import SHORT_ID, count, figure
    from chameleon_sensor.read.logs import read_logs
    from chameleon_sensor.read.report import Report
    from chameleon_sensor.store.decisions import read_verdicts
    from chameleon_sensor.verdicts.export import archived_logs, export

    snapshot = Snapshot.existing(state)
    verdicts = read_verdicts(state)
    starts = tuple(prefix.lower() for prefix in prefixes)
    for start in starts:
        if not any(key.startswith(start) for key in verdicts):
            raise UserError(f"no incident with a verdict starts with {start!r}; dismiss or resolve it first")
    chosen = [verdict for key, verdict in verdicts.items() if key.startswith(starts or "")]
    if not chosen:
        say("Nothing to export: no incident has been dismissed or resolved.")
        return

    history = days * 86400
    sources = logs or archived_logs(Path(snapshot.status.log), chosen, history)
    results = export(chosen, read_logs(sources, Report(warn=say)), out, history)
    gone = sum(result.file is None for result in results)
    complaint = f"the logs no longer hold {count(gone, 'incident')}; give older archives with --log"
    if gone == len(results):
        raise UserError(complaint)
    if as_json:
        print_json(results)
    else:
        rows = [
            (one.id[:SHORT_ID], one.outcome, figure(one.labelled), figure(one.rows), one.file or "-") for one in results
        ]
        print_table(("ID", "VERDICT", "LABELLED", "ROWS", "FILE"), rows)
    if gone:
        say(f"Warning: {complaint}.")
