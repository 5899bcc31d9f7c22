"""An incident, as it is stored, published and printed."""

from datetime import UTC, datetime
from typing import Literal, get_args

from msgspec import Struct

Role = Literal["suspect", "target"]
Kind = Literal["anomaly", "scan", "brute-force", "command-and-control", "flood", "exfiltration"]
Severity = Literal["low", "medium", "high"]
Status = Literal["open", "closed"]

ROLES: tuple[Role, ...] = get_args(Role)
KINDS: tuple[Kind, ...] = get_args(Kind)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

QUIET_SECONDS = 6 * 3600  # by the log's clock, an incident closes after this long without new evidence


class Behaviour(Struct, frozen=True):
    """One thing that a device did: the unit that its owner can dismiss. None stands for "many"."""

    kind: Kind
    proto: str
    port: int | None
    peer: str | None
    peer_name: str | None
    connections: int


class Cited(Struct, frozen=True):
    """A connection that is evidence."""

    uid: str
    ts: float
    peer: str
    proto: str
    port: int
    answered: bool
    sent_bytes: int


class Reason(Struct, frozen=True):
    """A feature that weighed in the verdict."""

    feature: str
    meaning: str
    value: float
    usual: float  # its median in the model's benign training data


class Evidence(Struct, frozen=True):
    first_seen: str
    connections: int  # how many were suspicious; `Incident.connections` cites up to 20 of them
    unanswered: int
    peers: int  # distinct, estimated
    ports: int
    sent_bytes: int
    score: float  # the highest that the fading sum of evidence has been; 1 alerts
    known_seconds: float  # for how long the device had been known when the incident opened
    usual_per_hour: float  # its connections an hour until then
    behaviours: list[Behaviour]  # weightiest first
    cited: list[Cited]
    features: list[Reason]
    timeline: list[int]  # suspicious connections in equal steps from `first_seen`
    timeline_step: float  # seconds


class Incident(Struct, frozen=True, kw_only=True):
    id: str
    device: str
    name: str | None = None
    mac: str | None = None
    role: Role
    kind: Kind
    severity: Severity
    status: Status
    revision: int  # rises with every change, and is the same whenever the same lines are replayed
    detected_at: str
    last_seen: str
    summary: str
    connections: list[str]
    evidence: Evidence
    model: str

    @property
    def alerts(self) -> bool:
        return self.severity != "low"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
