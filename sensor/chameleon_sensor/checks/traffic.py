"""Faults in how Zeek is placed or set up, as they show in the connections that it logs."""

import ipaddress
from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

from chameleon_sensor.read.block import Proto, Rows
from chameleon_sensor.records.finding import Finding, undecided

SAMPLE = 64  # rows of a block that are looked at for each purpose
CONVERSATIONS = 500  # the latest ones are judged, so a fault clears soon after it is fixed
ENOUGH_CONVERSATIONS = 8
DAMAGED_SHARE = 0.1
HALVED_SHARE = 0.5

NTP = 123
SOURCES = 32
ROUTER_PEERS = 30  # a lone address with fewer peers than this is more likely a lone device
SOURCE_SECONDS = 86400

NOT_INTERNET = tuple(
    (int(network.network_address), int(network.netmask))
    for network in map(
        ipaddress.IPv4Network,
        (
            "10.0.0.0/8",
            "100.64.0.0/10",
            "127.0.0.0/8",
            "169.254.0.0/16",
            "172.16.0.0/12",
            "192.168.0.0/16",
            "224.0.0.0/3",
        ),
    )
)

Shape = Literal["damaged", "halved", "whole"]


@lru_cache(maxsize=1024)
def _shape(history: bytes) -> Shape | None:
    """How Zeek saw a TCP connection. Scans, floods and outages leave histories that say nothing, and give None."""
    letters = set(history.decode()) - {"^"}
    if letters & {"c", "C"}:
        return "damaged"
    if not history.isupper() and not history.islower():
        return "whole" if letters & {"A", "D"} else None
    # One end carried on as if it had been answered.
    return "halved" if letters >= {"S", "A"} or letters >= {"h", "a"} or letters >= {"h", "d"} else None


def _spread(indices: np.ndarray) -> np.ndarray:
    return indices[:: len(indices) // SAMPLE + 1]


@dataclass(slots=True)
class _Source:
    last_seen: float = 0
    peers: set[int] = field(default_factory=set)


class TrafficWatch:
    """Judges recent traffic in bounded memory, and at a cost that hardly grows with a block's size."""

    def __init__(self) -> None:
        # By endpoint, so that one noisy pair of hosts counts once.
        self._shapes: OrderedDict[tuple[int, int, int], Shape] = OrderedDict()
        self._sources: dict[int, _Source] = {}  # IPv4 addresses that the internet has answered

    def observe(self, rows: Rows) -> None:
        if len(rows):
            self._observe_shapes(rows)
            self._observe_sources(rows)

    def _observe_shapes(self, rows: Rows) -> None:
        sample = rows[_spread(np.flatnonzero(rows["proto"] == Proto.TCP.value))]
        endpoints = zip(sample["orig_lo"].tolist(), sample["resp_lo"].tolist(), sample["resp_p"].tolist(), strict=True)
        for endpoint, shape in zip(endpoints, map(_shape, sample["history"].tolist()), strict=True):
            if shape:
                self._shapes[endpoint] = shape
                self._shapes.move_to_end(endpoint)
        while len(self._shapes) > CONVERSATIONS:
            self._shapes.popitem(last=False)

    def _observe_sources(self, rows: Rows) -> None:
        # Time servers are left out: a pool gives the smallest device hundreds of peers.
        answered = np.flatnonzero((rows["resp_pkts"] > 0) & (rows["orig_hi"] == 0) & (rows["resp_p"] != NTP))
        peers = rows["resp_lo"][answered].astype(np.uint32)
        outside = np.logical_and.reduce([peers & mask != first for first, mask in NOT_INTERNET])
        peers, answered = peers[outside], answered[outside]
        sources = rows["orig_lo"][answered].astype(np.uint32)
        # A spread alone would miss a quiet device beside a busy one.
        others = np.flatnonzero(sources != sources[:1])[:SOURCES]
        chosen = np.concatenate([_spread(np.arange(len(answered))), others])
        if not len(chosen):
            return
        times = rows["ts"][answered[chosen]].tolist()
        now = sorted(times)[len(times) // 2]
        for address, peer in zip(sources[chosen].tolist(), peers[chosen].tolist(), strict=True):
            source = self._sources.get(address) or self._sources.setdefault(address, _Source())
            source.last_seen = now
            if len(source.peers) < ROUTER_PEERS:
                source.peers.add(peer)
        recent = [item for item in self._sources.items() if now - item[1].last_seen < SOURCE_SECONDS]
        self._sources = dict(sorted(recent, key=lambda item: -len(item[1].peers))[:SOURCES])

    def findings(self) -> list[Finding]:
        shapes = Counter(self._shapes.values())
        return [_check_checksums(shapes), _check_directions(shapes), self._check_nat()]

    def _check_nat(self) -> Finding:
        if not self._sources:
            return undecided("nat", "No IPv4 connection to the internet has been answered.")
        (busiest, source), *others = self._sources.items()
        if any(other.peers != {busiest} for _, other in others):  # those that only call on it are its visitors
            return Finding("nat", True, "Devices show with their own addresses.")
        address = ipaddress.IPv4Address(busiest)
        if len(source.peers) < ROUTER_PEERS:
            return undecided("nat", f"Only {address} has talked to the internet, too little to tell if it is a router.")
        return Finding(
            "nat",
            False,
            f"All traffic to the internet comes from {address}. If that is a router, its NAT hides your devices.",
            "Make Zeek listen on the LAN side of the router (`interface` in node.cfg), "
            "and run any second router as an access point.",
        )


def _check_checksums(shapes: Counter[Shape]) -> Finding:
    if shapes.total() < ENOUGH_CONVERSATIONS:
        return undecided("checksums", "There are too few TCP conversations to tell.")
    share = shapes["damaged"] / shapes.total()
    if share < DAMAGED_SHARE:
        return Finding("checksums", True, "Zeek accepts the packets' checksums.")
    return Finding(
        "checksums",
        False,
        f"Zeek drops packets with bad checksums in {share:.0%} of TCP conversations: a sign of checksum offloading.",
        "Add `redef ignore_checksums = T;` to local.zeek and run `zeekctl deploy`, or start Zeek with -C.",
    )


def _check_directions(shapes: Counter[Shape]) -> Finding:
    intact = shapes["halved"] + shapes["whole"]
    if intact < ENOUGH_CONVERSATIONS:
        return undecided("one_way", "There are too few TCP conversations to tell.")
    share = shapes["halved"] / intact
    if share < HALVED_SHARE:
        return Finding("one_way", True, "Zeek sees both directions.")
    return Finding(
        "one_way",
        False,
        f"Zeek sees only one direction of {share:.0%} of TCP conversations.",
        "Mirror both directions (ingress and egress) of the switch port, "
        "or make Zeek listen on the bridge and not on one of its ports.",
    )
