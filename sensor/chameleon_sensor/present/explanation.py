"""What an incident means, for an owner who is no analyst. The terminal and the page both show this."""

import shlex
from pathlib import PurePath

from msgspec import Struct

from chameleon_sensor.present.advice import TITLES, next_steps
from chameleon_sensor.present.text import count, figure, local_time, printable, seconds_of, service, size, span, titled
from chameleon_sensor.records.device import Device, Habit
from chameleon_sensor.records.incident import Behaviour, Incident

USUAL_ENDPOINTS = 4
SEARCHED_DAYS = 7
DAY = 86400


class Command(Struct, frozen=True):
    purpose: str
    command: str


class Explanation(Struct, frozen=True):
    incident: Incident
    title: str
    happened: str
    usual: str
    filters: list[Command]
    next_steps: list[str]
    verdict: str | None = None  # what the owner has said of it
    choices: list[Command] = []  # how to say it, where a daemon keeps the incident


def explain(incident: Incident, device: Device | None, log: str = "") -> Explanation:
    """`log` is the path of the current conn.log, where that is known."""
    return Explanation(
        incident,
        TITLES[incident.role][incident.kind],
        _happened(incident),
        _usual(incident, device),
        _filters(incident, log),
        next_steps(incident),
    )


def endpoint(found: Behaviour | Habit) -> str:
    return f"{found.peer_name or found.peer or 'many hosts'} on {service(found.proto, found.port)}"


def peer_of(behaviour: Behaviour) -> str:
    return titled(behaviour.peer, behaviour.peer_name) if behaviour.peer else behaviour.peer_name or "many hosts"


def _happened(incident: Incident) -> str:
    evidence = incident.evidence
    first, last = seconds_of(evidence.first_seen), seconds_of(incident.last_seen)
    when = f"Over {span(last - first)} from" if last > first else "At"
    estimate = round(evidence.peers, 2 - len(str(evidence.peers)))
    peers = f"about {estimate:,} hosts" if evidence.peers > 20 else count(evidence.peers, "host")
    silent = f", {evidence.unanswered:,} of them unanswered" if evidence.unanswered else ""
    return (
        f"{when} {local_time(first, '%Y-%m-%d %H:%M:%S %Z')}: {count(evidence.connections, 'suspicious connection')}"
        f"{silent}, carrying {size(evidence.sent_bytes)} {'to' if incident.role == 'suspect' else 'from'} {peers}."
    )


def _usual(incident: Incident, device: Device | None) -> str:
    evidence = incident.evidence
    if evidence.known_seconds < 600:
        return "The device was new to the sensor, so it was judged by how devices behave in general."
    past = (
        f"In the {span(evidence.known_seconds)} before, "
        f"it made about {figure(evidence.usual_per_hour)} connections an hour."
    )
    habits = [
        habit
        for habit in (device.habits if device else ())
        if not any(
            one.proto == habit.proto and one.port in (None, habit.port) and one.peer in (None, habit.peer)
            for one in evidence.behaviours
        )
    ]
    return f"{past} It normally talks to {', '.join(map(endpoint, habits[:USUAL_ENDPOINTS]))}." if habits else past


def _quoted(text: str) -> str:
    return shlex.quote(printable(text))


def _files(incident: Incident, log: str, pattern: str) -> str:
    """Shell words for the logs that can hold the incident."""
    if not log:
        return pattern
    path = PurePath(log)
    folder = path.parent if path.suffix else path
    if folder.name != "current":
        own = [] if path == folder or path.match(pattern) else [_quoted(log)]
        return " ".join([*own, f"{_quoted(str(folder))}/{pattern}"])
    # zeekctl keeps a folder for each local day.
    first, last = int(seconds_of(incident.evidence.first_seen)), int(seconds_of(incident.last_seen))
    times = (*range(first, min(last, first + SEARCHED_DAYS * DAY), DAY // 2), last, last + 3600)
    days = dict.fromkeys(local_time(moment, "%Y-%m-%d") for moment in times)
    return " ".join(f"{_quoted(str(folder.with_name(name)))}/{pattern}" for name in (*days, "current"))


def _filters(incident: Incident, log: str) -> list[Command]:
    """Commands that suit TSV and JSON, gzipped or not. No name that a device chose goes into them."""
    stages = [f"zgrep -hswF {_quoted(incident.device)} {_files(incident, log, 'conn*.log*')}"]
    for behaviour in incident.evidence.behaviours[:1]:
        if behaviour.peer:
            stages.append(f"grep -wF {_quoted(behaviour.peer)}")
        if behaviour.proto in ("tcp", "udp", "icmp"):
            port = "" if behaviour.port is None or behaviour.proto == "icmp" else rf"{behaviour.port}\W+(proto\W+)?"
            stages.append(rf"grep -E '\b{port}{behaviour.proto}\b'")
    filters = [Command("Connections like these", " | ".join(stages))]
    if uids := " ".join(f"-e {_quoted(uid)}" for uid in incident.connections if uid):
        command = f"zgrep -swF {uids} {_files(incident, log, '*.log*')}"
        filters.append(Command("The cited connections, in all of Zeek's logs", command))
    return filters
