"""Turns "that is fine" into rules that are no wider than the evidence."""

from msgspec.structs import replace

from chameleon_sensor.records.incident import Incident
from chameleon_sensor.records.rule import Rule


def dismissal_rules(incident: Incident, comment: str, expires: float | None) -> list[Rule]:
    """A rule for each behaviour, and another for its peer's name, which outlasts a change of address."""
    rules = []
    for behaviour in incident.evidence.behaviours:
        rule = Rule(
            device=incident.mac or incident.device,
            role=incident.role,
            kind=behaviour.kind,
            proto=behaviour.proto,
            port=behaviour.port,
            peer=behaviour.peer,
            expires=expires,
            comment=comment,
        )
        if behaviour.peer or not behaviour.peer_name:
            rules.append(rule)
        # A rule covers the names below its own, so one for a bare `com` would cover half of the internet.
        if behaviour.peer_name and "." in behaviour.peer_name.strip("."):
            rules.append(replace(rule, peer=None, name=behaviour.peer_name))
    return list(dict.fromkeys(rules))
