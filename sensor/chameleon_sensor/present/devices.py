"""Devices on a terminal."""

from collections.abc import Sequence

import msgspec

from chameleon_sensor.present.explanation import endpoint
from chameleon_sensor.present.roster import Standing
from chameleon_sensor.present.terminal import print_heading, print_json, print_table
from chameleon_sensor.present.text import clipped, figure, local_time, service, span, titled

SHOWN_HABITS = 2


def print_devices_json(standings: Sequence[Standing]) -> None:
    print_json(msgspec.structs.asdict(one.device) | {"state": one.condition} for one in standings)


def print_devices(standings: Sequence[Standing], clock: float) -> None:
    rows = [
        (
            clipped(one.device.name) or "-",
            one.device.address,
            one.device.mac or "-",
            one.condition,
            span(clock - one.device.first_seen),
            ", ".join(map(endpoint, one.device.habits[:SHOWN_HABITS])) or "-",
        )
        for one in standings
    ]
    print_table(("NAME", "ADDRESS", "MAC", "STATE", "KNOWN FOR", "NORMALLY TALKS TO"), rows)


def print_device(standing: Standing, clock: float) -> None:
    device = standing.device
    facts = [
        ("Device", titled(device.address, device.name)),
        ("MAC", device.mac or "not in the log"),
        ("State", standing.condition),
        ("Known for", f"{span(clock - device.first_seen)}, since {local_time(device.first_seen)}"),
        ("Last seen", local_time(device.last_seen)),
        ("Connections", figure(device.connections)),
    ]
    print_table((), facts)
    if device.habits:
        print_heading("Normally talks to")
        habits = [
            (service(one.proto, one.port), figure(one.connections), titled(one.peer, one.peer_name))
            for one in device.habits
        ]
        print_table(("SERVICE", "CONNECTIONS", "PEER"), habits)
