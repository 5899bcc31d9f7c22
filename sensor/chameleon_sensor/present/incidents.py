"""Incidents on a terminal: as a table, as JSON lines, or one at length."""

from collections.abc import Sequence

from chameleon_sensor.present.explanation import Explanation, peer_of
from chameleon_sensor.present.terminal import print_heading, print_json, print_paragraph, print_table, print_title, show
from chameleon_sensor.present.text import (
    SHORT_ID,
    clipped,
    figure,
    local_time,
    seconds_of,
    service,
    size,
    titled,
)
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.incidents import Headline

HEADERS = ("ID", "DETECTED", "SEVERITY", "STATUS", "DEVICE", "KIND", "WHAT HAPPENED")
INDENT = "  "


def _row(incident: Incident | Headline) -> tuple[str, ...]:
    return (
        incident.id[:SHORT_ID],
        local_time(seconds_of(incident.detected_at)),
        incident.severity,
        incident.status,
        titled(incident.device, clipped(incident.name)),
        incident.kind if incident.role == "suspect" else f"{incident.kind} (target)",
        incident.summary,
    )


def print_headlines(incidents: Sequence[Incident | Headline]) -> None:
    if incidents:
        print_table(HEADERS, map(_row, incidents))


def print_incidents(incidents: Sequence[Incident], *, as_json: bool) -> None:
    if as_json:
        print_json(incidents)
    else:
        print_headlines(incidents)


def print_explanation(explanation: Explanation) -> None:
    incident = explanation.incident
    print_title(f"{titled(incident.device, incident.name)}: {explanation.title}", incident.severity)
    detected = local_time(seconds_of(incident.detected_at))
    facts = (incident.id, incident.role, incident.kind, incident.severity, incident.status, f"detected {detected}")
    print_paragraph(", ".join([*facts, *([f"MAC {incident.mac}"] if incident.mac else []), f"model {incident.model}"]))

    print_heading("What happened")
    print_paragraph(incident.summary, INDENT)
    print_paragraph(explanation.happened, INDENT)
    print_heading("What is usual")
    print_paragraph(explanation.usual, INDENT)
    _print_evidence(incident)
    for found in explanation.filters:
        print_heading(found.purpose)
        show(INDENT + found.command)  # unwrapped, to be copied

    print_heading("What to do")
    if explanation.verdict:
        print_paragraph(explanation.verdict, INDENT)
        return
    for number, step in enumerate(explanation.next_steps, 1):
        print_paragraph(step, f"{INDENT}{number}. ")
    show()
    for choice in explanation.choices:
        show(f"{INDENT}{choice.purpose}: {choice.command}")


def _print_evidence(incident: Incident) -> None:
    evidence = incident.evidence
    print_heading("Behaviours")
    print_table(
        ("KIND", "SERVICE", "CONNECTIONS", "PEER"),
        [
            (one.kind, service(one.proto, one.port), figure(one.connections), peer_of(one))
            for one in evidence.behaviours
        ],
        INDENT,
    )
    if evidence.features:
        print_heading("What weighed most")
        reasons = [(figure(one.value), figure(one.usual), one.meaning) for one in evidence.features]
        print_table(("HERE", "TYPICAL", "MEASURE"), reasons, INDENT)
    print_heading(f"Connections ({len(evidence.cited)} of {evidence.connections:,})")
    cited = [
        (
            local_time(one.ts, "%m-%d %H:%M:%S"),
            one.peer,
            service(one.proto, one.port),
            "yes" if one.answered else "no",
            size(one.sent_bytes),
            one.uid,
        )
        for one in evidence.cited
    ]
    print_table(("TIME", "PEER", "SERVICE", "ANSWERED", "SENT", "UID"), cited, INDENT)
