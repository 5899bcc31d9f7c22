"""What the owner has told the sensor about their network."""

from typing import Literal

from msgspec import Struct

from chameleon_sensor.records.incident import Kind, Role

Action = Literal["alert", "list", "ignore"]


class Rule(Struct, frozen=True, kw_only=True):
    """Connections that match every field that is set are no evidence. A dismissal is such a rule too."""

    id: str = ""
    device: str | None = None  # an address, a network or a MAC
    peer: str | None = None  # an address or a network
    name: str | None = None  # the peer's DNS name, or a domain above it
    proto: str | None = None
    port: int | None = None
    kind: Kind | None = None
    role: Role | None = None
    expires: float | None = None  # seconds since 1970, compared with the log's clock
    comment: str = ""


class Scope(Struct, frozen=True, kw_only=True):
    """How to treat some devices. Of the scopes that hold a device and set a field, the narrowest decides."""

    match: str  # an address, a network or a MAC
    sensitivity: float | None = None  # multiplies evidence: 2 alerts on half as much
    action: Action | None = None
    name: str | None = None


class Policy(Struct, frozen=True, kw_only=True):
    """Everything besides the log and the bundle that decides which incidents there are."""

    networks: tuple[str, ...] = ()  # local, whatever the log's marks say
    sensitivity: float = 1.0
    action: Action = "alert"
    scopes: tuple[Scope, ...] = ()
    rules: tuple[Rule, ...] = ()
    # The incidents that the owner has dismissed or resolved: by id, the `last_seen` that they had then, in seconds.
    # Each closes once the log's clock is there, so a replay closes it at the same row.
    closed: dict[str, float] = {}
