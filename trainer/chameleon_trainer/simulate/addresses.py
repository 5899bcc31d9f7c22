"""Addresses as single numbers, so that behaviours can do sums with them.

An IPv4 address is its own value. An IPv6 address is its last 32 bits, plus 2**32 times the number of its prefix.
"""

import ipaddress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chameleon_sensor.read.block import Rows
from chameleon_sensor.records.address import IPV4_PREFIX, pack

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

LOW = 0xFFFFFFFF
LINK_LOCAL, MULTICAST6, SITE6, INTERNET6, ANY6 = (number << 32 for number in range(1, 6))
PREFIXES = ("::ffff:0:0", "fe80::8c1d:42ff:0:0", "ff02::", "2a02:8109:b6c0:5e00:3d41:9a7b::", "2600:1f18:24e6::", "::")

BROADCAST = LOW
ALL_HOSTS, IGMP, MDNS, LLMNR, SSDP = (
    int(ipaddress.IPv4Address(group))
    for group in ("224.0.0.1", "224.0.0.22", "224.0.0.251", "224.0.0.252", "239.255.255.250")
)

_RESERVED = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3"),
)
_EDGES = np.array([edge for net in map(ipaddress.IPv4Network, _RESERVED) for edge in (int(net[0]), int(net[-1]) + 1)])
_OCTETS = np.array([octet for octet in range(1, 224) if octet not in (10, 100, 127, 169, 172, 192, 198, 203)])


def scramble(values: ArrayLike, key: int = 0) -> Ints:
    """A fixed random number below 2**32 for each value: how a server keeps its address without being stored."""
    mixed = (np.atleast_1d(values).astype(np.int64) + key) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85
    return (mixed >> 31) & LOW


def public(numbers: ArrayLike, key: int = 0) -> Ints:
    """A fixed address on the internet for each number."""
    mixed = scramble(numbers, key)
    addresses: Ints = _OCTETS[(mixed >> 8) % len(_OCTETS)] << 24 | (mixed & 0xFFFFFF)
    return addresses


def is_public(addresses: NDArray[Any]) -> Flags:
    """Which of these IPv4 addresses are unicast ones on the internet."""
    outside: Flags = np.searchsorted(_EDGES, addresses.astype(np.int64), side="right") & 1 == 0
    return outside


def ipv4(rows: Rows, side: str) -> Ints:
    """The IPv4 address of each row's `orig` or `resp` side, and 0 where it is IPv6."""
    low = rows[f"{side}_lo"]
    return np.where((rows[f"{side}_hi"] == 0) & (low >> 32 == IPV4_PREFIX >> 32), low & LOW, 0).astype(np.int64)


def is_at(rows: Rows, side: str, address: str) -> Flags:
    high, low = pack(address)
    found: Flags = (rows[f"{side}_lo"] == low) & (rows[f"{side}_hi"] == high)
    return found


class AddressBook:
    """The prefixes behind the numbers."""

    STANDARD = tuple(map(pack, PREFIXES))

    def __init__(self) -> None:
        self.prefixes = {prefix: number for number, prefix in enumerate(self.STANDARD)}

    def number(self, high: int, low: int) -> int:
        return self.prefixes.setdefault((high, low & ~LOW), len(self.prefixes)) << 32 | low & LOW

    def numbers(self, rows: Rows, side: str) -> Ints:
        found = ipv4(rows, side)
        for at in np.flatnonzero(found == 0):
            found[at] = self.number(int(rows[f"{side}_hi"][at]), int(rows[f"{side}_lo"][at]))
        return found

    def write(self, rows: Rows, side: str, numbers: Ints) -> None:
        high, low = np.array(list(self.prefixes), np.uint64).T
        rows[f"{side}_hi"] = high[numbers >> 32]
        rows[f"{side}_lo"] = low[numbers >> 32] | (numbers & LOW).astype(np.uint64)

    def are_remote(self, numbers: Ints) -> Flags:
        global6 = np.array([high >> 61 == 1 for high, _ in self.prefixes])
        global6[SITE6 >> 32] = False
        return np.where(numbers <= LOW, is_public(numbers), global6[numbers >> 32])
