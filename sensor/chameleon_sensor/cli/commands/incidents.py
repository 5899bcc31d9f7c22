"""`incidents`: what the daemon has found."""

from pathlib import Path
from typing import Any

import click

from chameleon_sensor.cli.arguments import Moment, complete_device
from chameleon_sensor.cli.options import json_option, state_option
from chameleon_sensor.records.incident import KINDS, ROLES, SEVERITIES, iso_time

TABLE_ROWS = 50


@click.command()
@click.option("--device", metavar="DEVICE", shell_complete=complete_device, help="An address, MAC, name or network.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False))
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False))
@click.option("--severity", type=click.Choice(SEVERITIES, case_sensitive=False), help="This or higher.")
@click.option("--status", type=click.Choice(("open", "closed"), case_sensitive=False))
@click.option("--open", "only_open", is_flag=True, help="The same as --status open.")
@click.option("--since", type=Moment(future=False), help="Active since then: 12h, 7d, 2027-06-30.")
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help=f"At most this many; 0 for all.  [default: {TABLE_ROWS}, or all with --json]",
)
@state_option
@json_option
def command(
    state: Path,
    as_json: bool,
    device: str | None,
    only_open: bool,
    since: float | None,
    limit: int | None,
    **tests: Any,
) -> None:
    """List incidents, newest first.

    \b
    Examples:
      chameleon-sensor incidents --open
      chameleon-sensor incidents --device 192.168.1.23 --since 7d
      chameleon-sensor incidents --severity high --json | jq -r .summary
    """
    from chameleon_sensor.present.incidents import print_headlines
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_encoded, say
    from chameleon_sensor.store.incidents import Query, count_incidents

    snapshot = Snapshot.existing(state)
    query = Query(
        devices=None if device is None else snapshot.members(device),
        since=None if since is None else iso_time(since),
        limit=(TABLE_ROWS if limit is None and not as_json else limit) or None,
        **(tests | {"status": "open"} if only_open else tests),
    )
    if as_json:
        print_encoded(snapshot.lines(query))
        return
    headlines = snapshot.headlines(query)
    print_headlines(headlines)
    if not headlines:
        filtered = query != Query(limit=query.limit)
        ran = snapshot.status.started_at
        say(f"No incidents{' match' * filtered}." if ran else f"No sensor has run on {state} yet.")
    elif len(headlines) == query.limit and (total := count_incidents(state, query)) > len(headlines):
        say(f"These are the newest {len(headlines):,} of {total:,}; `--limit 0` lists all.")
