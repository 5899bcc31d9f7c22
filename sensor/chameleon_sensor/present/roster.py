"""Joins devices with their open incidents."""

import socket
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.incidents import Headline

AWAY_SECONDS = 86400

Condition = Literal["suspect", "target", "review", "watched", "quiet", "away"]
CONDITIONS: tuple[Condition, ...] = ("suspect", "target", "review", "watched", "quiet", "away")  # most urgent first


class Standing(Struct, frozen=True, gc=False):
    device: Device
    condition: Condition


class Roster:
    def __init__(self, devices: Sequence[Device]) -> None:
        self.devices = devices
        latest_last = sorted(devices, key=lambda device: device.last_seen)
        self._by_address = {device.address: device for device in latest_last}
        self._by_mac = {device.mac: device for device in latest_last if device.mac}

    def find(self, match: str) -> Device | None:
        """The device with this MAC, or the last one to use this address."""
        return self._by_mac.get(match) or self._by_address.get(match)

    def behind(self, incident: Incident | Headline) -> Device | None:
        """The device of an incident. Its address may have changed since, or gone to another device."""
        holder = self._by_address.get(incident.device)
        if incident.mac and not (holder and holder.mac in (None, incident.mac)):
            return self._by_mac.get(incident.mac)
        return holder

    def standings(
        self, current: Iterable[Incident | Headline], unreviewed: Iterable[Headline], clock: float
    ) -> list[Standing]:
        """Every device, given the incidents that still matter: those in trouble first, then by address."""
        ranks = {device.key: CONDITIONS.index("review") for one in unreviewed if (device := self.behind(one))}
        for incident in current:
            if device := self.behind(incident):
                rank = CONDITIONS.index(incident.role if incident.alerts else "watched")
                ranks[device.key] = min(rank, ranks.get(device.key, rank))

        def rank_of(device: Device) -> int:
            return ranks.get(
                device.key, CONDITIONS.index("away" if clock - device.last_seen > AWAY_SECONDS else "quiet")
            )

        ranked = sorted(((rank_of(one), _packed(one.address), one) for one in self.devices), key=lambda row: row[:2])
        return [Standing(device, CONDITIONS[rank]) for rank, _, device in ranked]


def _packed(address: str) -> tuple[bool, bytes]:
    six = ":" in address
    return six, socket.inet_pton(socket.AF_INET6 if six else socket.AF_INET, address)
