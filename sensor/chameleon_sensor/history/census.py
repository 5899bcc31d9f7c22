"""The devices that history holds, as records for their owner to read."""

from collections import Counter
from ipaddress import ip_network
from operator import itemgetter
from typing import Any

from chameleon_sensor.history.text import stored_text
from chameleon_sensor.read.block import Proto, Rows
from chameleon_sensor.records.address import unpack, unpack_mac
from chameleon_sensor.records.device import Device, Habit

PROTOCOLS = [proto.name.lower() for proto in Proto]

_SAMPLE = 32  # rows of each block
_MOST_PREFIXES = 512


def describe_device(member: dict[str, Any], past: dict[str, Any]) -> Device:
    address, mac = unpack(member["high"], member["low"]), unpack_mac(member["mac"])
    habits = [
        Habit(
            peer=unpack(habit["high"], habit["low"]),
            peer_name=stored_text(habit["name"]),
            proto=PROTOCOLS[habit["proto"]],
            port=habit["port"],
            connections=round(habit["count"]),
        )
        for habit in sorted(past["habits"], key=itemgetter("count"), reverse=True)
        if habit["key"]
    ]
    hour = int(member["last_seen"] // 3600)
    return Device(
        key=mac or address,
        address=address,
        mac=mac,
        name=stored_text(member["name"]),
        first_seen=member["first_seen"],
        last_seen=member["last_seen"],
        connections=past["connections"],
        habits=habits,
        activity=[past["activity"][at % 24] * (0 <= past["hour"] - at < 24) for at in range(hour - 23, hour + 1)],
    )


class PrefixGuess:
    """Among rows with no local end, the network that most of them touch is probably a local one."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, int]] = Counter()

    def observe(self, rows: Rows, foreign: list[int]) -> None:
        sample = rows[foreign[:: 1 + len(foreign) // _SAMPLE]]
        for end, weight in (("orig", 3), ("resp", 2)):  # of two ends that always go together, the caller
            for high, low in zip(sample[f"{end}_hi"].tolist(), sample[f"{end}_lo"].tolist(), strict=True):
                self._counts[high, 0 if high else low & ~255] += weight
        if len(self._counts) > _MOST_PREFIXES:
            self._counts = Counter(dict(self._counts.most_common(_MOST_PREFIXES // 2)))

    @property
    def likeliest(self) -> str | None:
        for (high, low), _ in self._counts.most_common(1):
            address = unpack(high, low)
            return str(ip_network(f"{address}/{64 if ':' in address else 24}", strict=False))
        return None
