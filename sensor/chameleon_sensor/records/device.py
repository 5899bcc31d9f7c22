"""What the sensor knows of one device."""

from msgspec import Struct


class Habit(Struct, frozen=True, gc=False):
    """An endpoint that the device normally talks to."""

    peer: str
    peer_name: str | None
    proto: str
    port: int
    connections: int


class Device(Struct, frozen=True, gc=False):
    key: str  # stays the same when the address changes: the MAC where one identifies it, else the address
    address: str
    mac: str | None
    name: str | None  # its DHCP host name, which is untrusted text
    first_seen: float
    last_seen: float
    connections: int
    habits: list[Habit]  # busiest first
    activity: list[int]  # connections in each of the 24 hours up to the one of `last_seen`, oldest first
