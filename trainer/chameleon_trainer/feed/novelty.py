"""Finds, in a capture that is known to hold an attack, the outbound behaviour that no benign data has.

A connection's signature is its protocol, port and outcome, with coarse steps of its sizes and of how widely the
device is spreading on that port. Signatures a step apart count as alike.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extracted
from chameleon_sensor.read.block import Proto
from chameleon_sensor.read.hashing import mix
from chameleon_trainer.feed.dataset import Flags, Keys

Signatures = NDArray[np.int64]

# For each feature, the factor from one step to the next.
STEPS = {"sent_bytes": 3.0, "received_bytes": 3.0, "port_peers_hours": 4.0, "peer_new_ports": 4.0}
RHYTHM = {"endpoint_gap": 3.0}
BITS = 6
SETTLING_SECONDS = 600  # an endpoint that a device first uses later than this is an addition to its life
REPEATS = 8
FIRST_FREE_PORT = 1024
PERSISTENT = 100  # connections on one port
MOST_SUSPECTS = 5


def _column(seen: Extracted, name: str) -> NDArray[np.float32]:
    return seen.features[:, NAMES.index(name)]


def _repeats(seen: Extracted) -> Flags:
    """The outbound rows that have a rhythm, which the first to an endpoint has not."""
    return seen.outbound & (_column(seen, "endpoint_gap") > 0)


def _services(seen: Extracted) -> Keys:
    return mix(*(seen.rows[name] for name in ("orig_hi", "orig_lo", "proto", "resp_p")))


def unfamiliar(seen: Extracted, strange: Flags) -> bool:
    """Many devices, each strange in its own way: no outbreak, but a site that the benign data does not cover."""
    _, first, counts = np.unique(_services(seen)[strange], return_index=True, return_counts=True)
    habits = seen.rows[np.flatnonzero(strange)[first[counts >= PERSISTENT]]]
    return min(len(np.unique(habits[name])) for name in ("orig_lo", "resp_p")) > MOST_SUSPECTS


def _signatures(seen: Extracted, steps: dict[str, float]) -> Signatures:
    rows = seen.rows
    port = np.where(rows["proto"] == Proto.ICMP, rows["orig_p"], rows["resp_p"]).astype(np.int64)
    # Calls and file sharing pick their ports by chance, so a high port that is hardly used says nothing.
    _, same, uses = np.unique(_services(seen), return_inverse=True, return_counts=True)
    port[(port >= FIRST_FREE_PORT) & (uses[same] < REPEATS)] = FIRST_FREE_PORT
    signatures: Signatures = port << 2 | rows["proto"]
    for name in ("lan_peer", "failed"):
        signatures = signatures << 1 | (_column(seen, name) > 0)
    for name, factor in steps.items():
        step = np.log1p(_column(seen, name).clip(0)) / np.log(factor)
        signatures = signatures << BITS | step.astype(np.int64).clip(0, (1 << BITS) - 3) + 1
    return signatures


class _Kinds:
    """A set of signatures."""

    def __init__(self, steps: dict[str, float]) -> None:
        self._steps = steps
        self._known: Signatures = np.zeros(0, np.int64)

    def add(self, seen: Extracted, chosen: Flags) -> None:
        self._known = np.union1d(self._known, _signatures(seen, self._steps)[chosen])

    def resembles(self, seen: Extracted) -> Flags:
        distinct, same = np.unique(_signatures(seen, self._steps), return_inverse=True)
        found = np.zeros(len(distinct), bool)
        padded = np.append(self._known, np.iinfo(np.int64).max)
        for shifts in product((-1, 0, 1), repeat=len(self._steps)):
            near = distinct + sum(shift << BITS * place for place, shift in enumerate(shifts))
            found |= padded[np.searchsorted(padded, near)] == near
        return found[same]


class Novelty:
    def __init__(self) -> None:
        self._anywhere = _Kinds(STEPS)
        self._real = _Kinds(STEPS | RHYTHM)

    def learn(self, seen: Extracted, benign: Flags, *, real: bool) -> None:
        self._anywhere.add(seen, benign & seen.outbound)
        if real:
            self._real.add(seen, benign & _repeats(seen))

    def strange(self, seen: Extracted) -> Flags:
        """Rows of a kind that nothing benign has, or of a new habit that no real benign device has.

        The simulator makes up nearly every kind of cloud client, so it cannot vouch for a habit that starts late.
        """
        rows = seen.rows
        device, peer = mix(rows["orig_hi"], rows["orig_lo"]), mix(rows["resp_hi"], rows["resp_lo"])
        _, endpoint = np.unique(mix(device, peer, rows["resp_p"], rows["proto"]), return_inverse=True)
        counts = np.bincount(endpoint)

        def mostly(flags: Flags) -> Flags:
            return np.greater(np.bincount(endpoint, flags) * 2, counts)[endpoint]

        unknown = mostly(~self._anywhere.resembles(seen))
        # An hourly errand is not late for first showing after an hour.
        pause = np.zeros(len(counts), np.float32)
        np.maximum.at(pause, endpoint, _column(seen, "endpoint_gap"))
        late = mostly(_column(seen, "endpoint_absence") > SETTLING_SECONDS + 2 * pause[endpoint])
        own = _Kinds(STEPS | RHYTHM)
        own.add(seen, _repeats(seen) & ~late & ~unknown)
        habit = late & (counts >= REPEATS)[endpoint] & mostly(~self._real.resembles(seen) & ~own.resembles(seen))
        strange: Flags = seen.outbound & (_column(seen, "broadcast") == 0) & (unknown | habit)

        # Where most of what is strange began late, the device had a clean past: its own servers are not the attack.
        _, owner = np.unique(device, return_inverse=True)
        settled = strange & ~late & mostly(_column(seen, "failed") == 0)
        added = np.bincount(owner, strange & late)
        clean_past = (added >= REPEATS) & (added >= np.bincount(owner, settled))
        return strange & ~(settled & clean_past[owner])
