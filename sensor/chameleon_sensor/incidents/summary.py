"""Says in plain words what a device did, and how that differs from its past."""

from typing import Any

from chameleon_sensor.present.text import count, size, span
from chameleon_sensor.records.incident import Behaviour, Evidence, Role

SHORT_PAST = 3600  # seconds; a device known for less has no habits to compare with


def _about(number: int, noun: str) -> str:
    """Distinct peers and ports are estimates, so large numbers keep two figures."""
    return count(number, noun) if number < 20 else "about " + count(int(float(f"{number:.2g}")), noun)


def _service(behaviour: Behaviour, evidence: Evidence) -> str:
    if behaviour.port is None:
        return _about(evidence.ports, f"{behaviour.proto} port")
    return behaviour.proto if behaviour.proto in ("icmp", "other") else f"{behaviour.proto}/{behaviour.port}"


def _deed(behaviour: Behaviour, conduct: dict[str, Any], evidence: Evidence) -> str:
    peer = behaviour.peer or _about(evidence.peers, "host")
    where = f"{peer} on {_service(behaviour, evidence)}"
    connections = count(behaviour.connections, "connection")
    match behaviour.kind:
        case "scan":
            return f"Tried {_about(evidence.peers, 'host')} on {_service(behaviour, evidence)}"
        case "brute-force":
            return f"Made {connections} like password guesses to {where}"
        case "flood" if not conduct["packets"]:  # Zeek counts none that have bad checksums
            return f"Flooded {where} with {connections}"
        case "flood":
            return f"Flooded {where} with {count(round(conduct['packets']), 'packet')} ({size(conduct['sent'])})"
        case "exfiltration":
            return f"Sent {size(conduct['sent'])} to {where}"
        case "command-and-control" if conduct["gap"] >= 1:
            return f"Called {where} about every {span(conduct['gap'])}, making {connections}"
    return f"Made {connections} to {where}"


def _contrast(behaviour: Behaviour, conduct: dict[str, Any], evidence: Evidence) -> str:
    if conduct["known"] < SHORT_PAST:
        return "it has done so almost since it was first seen"
    before = f"in the {span(conduct['known'])} before"
    if conduct["new_port"]:
        return f"it had not used {'these ports' if behaviour.port is None else 'this port'} {before}"
    if conduct["new_peer"]:
        return f"it had not contacted {'this host' if behaviour.peer else 'these hosts'} {before}"
    return f"it used to open about {count(max(round(evidence.usual_per_hour), 1), 'connection')} an hour in all"


def summarise(role: Role, behaviour: Behaviour, conduct: dict[str, Any], evidence: Evidence) -> str:
    """`behaviour` is the incident's weightiest, and `conduct` its figures. Names from the network are left out."""
    within = f"in {span(max(conduct['last_seen'] - conduct['first_seen'], 1))}"
    if role == "target":
        return (
            f"Was flooded with {count(evidence.connections, 'connection')} ({size(evidence.sent_bytes)}) from "
            f"{_about(evidence.peers, 'host')} {within}; it usually receives {evidence.usual_per_hour:,.0f} an hour."
        )
    unanswered = conduct["unanswered"] / conduct["connections"]
    outcome = f", {unanswered:.0%} of them unanswered" if unanswered >= 0.2 and behaviour.kind != "flood" else ""
    return f"{_deed(behaviour, conduct, evidence)} {within}{outcome}; {_contrast(behaviour, conduct, evidence)}."
