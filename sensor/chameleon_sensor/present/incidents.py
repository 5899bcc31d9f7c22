"""Incidents as a table or as JSON lines."""

from collections.abc import Sequence

from chameleon_sensor.present.terminal import print_json, print_table
from chameleon_sensor.present.text import SHORT_ID, local_time, seconds_of, titled
from chameleon_sensor.records.incident import Incident

HEADERS = ("ID", "DETECTED", "SEVERITY", "STATUS", "DEVICE", "KIND", "WHAT HAPPENED")


def _row(incident: Incident) -> tuple[str, ...]:
    return (
        incident.id[:SHORT_ID],
        local_time(seconds_of(incident.detected_at)),
        incident.severity,
        incident.status,
        titled(incident.device, incident.name),
        incident.kind if incident.role == "suspect" else f"target of {incident.kind}",
        incident.summary,
    )


def print_incidents(incidents: Sequence[Incident], *, as_json: bool) -> None:
    if as_json:
        print_json(incidents)
    elif incidents:
        print_table(HEADERS, map(_row, incidents))
