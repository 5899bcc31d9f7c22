"""The sensor's state on one screen."""

import time
from collections import Counter

import msgspec

from chameleon_sensor.bundle.shelf import Contents, Shelf
from chameleon_sensor.errors import UserError
from chameleon_sensor.present.health import gist, problems
from chameleon_sensor.present.incidents import print_headlines
from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.terminal import (
    print_findings,
    print_json,
    print_paragraph,
    print_table,
    print_title,
    show,
)
from chameleon_sensor.present.text import ago, count, local_time, size, span
from chameleon_sensor.records.finding import Finding
from chameleon_sensor.records.incident import SEVERITIES
from chameleon_sensor.store.incidents import current_incidents
from chameleon_sensor.store.status import Status

SHOWN_ALERTS = 3


def print_status(snapshot: Snapshot, *, as_json: bool) -> None:
    status = snapshot.status
    found = problems(status)
    try:
        shelf = Shelf(snapshot.state).read()
    except UserError as error:
        shelf = Contents()
        found.append(Finding("model", False, str(error)))
    with current_incidents(snapshot.state) as view:
        current, unreviewed = snapshot.outstanding(view)
    severities = Counter(one.severity for one in current)
    open_incidents: dict[str, int] = {severity: severities[severity] for severity in reversed(SEVERITIES)}
    summary = gist(current, unreviewed, blind=bool(found))
    if as_json:
        added = {
            "summary": summary.text,
            "open_incidents": open_incidents,
            "alerts_to_review": len(unreviewed),
            "model_installed_at": shelf.releases[-1].installed_at if shelf.releases else None,
            "update_check": shelf.check,
            "problems": found,
        }
        print_json(
            [{key: value for key, value in msgspec.structs.asdict(status).items() if key != "configured"} | added]
        )
        return

    print_title(summary.text, summary.tone)
    show()
    if status.started_at:
        print_table((), _rows(status, shelf, _tally(open_incidents, len(unreviewed)), time.time()))
    else:
        print_paragraph(f"No sensor has run on {snapshot.state} yet.")
    if found:
        show()
        print_findings(found)
    if alerts := sorted((one for one in current if one.alerts), key=lambda one: one.severity != "high") + unreviewed:
        show()
        print_headlines([snapshot.named(one) for one in alerts[:SHOWN_ALERTS]])
        rest = len(alerts) - SHOWN_ALERTS
        more = f"`chameleon-sensor incidents` has {rest:,} more. " if rest > 0 else ""
        show(f"\n{more}Next: `{snapshot.command('explain', alerts[0].id)}`")


def _tally(open_incidents: dict[str, int], unreviewed: int) -> str:
    counted = ", ".join(f"{number:,} {severity}" for severity, number in open_incidents.items() if number)
    return f"{counted or 'none'} open" + (f"; {count(unreviewed, 'earlier alert')} to review" if unreviewed else "")


def _rows(status: Status, shelf: Contents, incidents: str, now: float) -> list[tuple[str, str]]:
    probation = f", and {status.on_probation:,} not yet confirmed" if status.on_probation else ""
    installed = [release.installed_at for release in shelf.releases if release.version == status.model]
    run = (
        f"running for {span(now - status.started_at)}, listening on {status.listen}"
        if status.running
        else f"not running; the figures are from {local_time(status.written_at)}"
    )
    hidden = sum(status.hidden.values())
    return [
        ("Sensor", run),
        ("Input", f"waiting: {status.waiting}" if status.waiting else status.log),
        ("Read", _read(status, now)),
        ("Lag", f"{size(status.lag_bytes)}, for {span(status.lag_seconds)}" if status.lag_bytes else "none"),
        ("Devices", f"{status.devices:,}{probation}"),
        ("Incidents", incidents),
        *([("Allowed", f"your rules have hidden {count(hidden, 'suspicious connection')}")] if hidden else []),
        ("Model", status.model + (f", installed {ago(installed[-1], now)}" if installed else "")),
        ("Updates", _updates(shelf, now)),
    ]


def _read(status: Status, now: float) -> str:
    parts = [f"{count(status.connections, 'connection')} since it started"]
    if status.connections:
        parts.append(f"the last {ago(status.last_connection_at, now)}")
    if status.rejected_lines:
        parts.append(f"{count(status.rejected_lines, 'line')} rejected ({status.last_rejection})")
    if status.gaps:
        parts.append(f"lines were lost {count(status.gaps, 'time')}")
    return "; ".join(parts)


def _updates(shelf: Contents, now: float) -> str:
    if shelf.check is None:
        return "never checked"
    return f"{shelf.check.outcome}, {ago(shelf.check.at, now)}: {shelf.check.detail}"
