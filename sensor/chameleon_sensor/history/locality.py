# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Which ends of a connection are devices on the local side."""

from collections.abc import Iterable

import cython
import numpy as np
from cython import pointer
from cython.cimports.chameleon_sensor.history.note import GROUP, INTERNET, LAN, NOBODY, TCP, Note
from cython.cimports.chameleon_sensor.read.row import RowView
from cython.cimports.libc.stdint import uint64_t

from chameleon_sensor.read.block import Mark
from chameleon_sensor.records.address import pack_network

PRIVATE = "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "fe80::/10", "fc00::/7"
NO_ONE = "224.0.0.0/3", "0.0.0.0/8", "ff00::/8", "::/128"  # multicast, broadcast and "no address yet"

LOCAL = cython.declare(cython.int, Mark.LOCAL)
UNSET = cython.declare(cython.int, Mark.UNSET)


@cython.final
@cython.cclass
class _Networks:
    array: object
    words: pointer[uint64_t]
    count: cython.int

    def __init__(self, networks: Iterable[str]) -> None:
        self.array = array = np.array([pack_network(network) for network in networks], np.uint64)
        self.words = cython.cast(pointer[uint64_t], cython.cast(cython.size_t, array.ctypes.data))
        self.count = len(array)

    @cython.cfunc
    @cython.exceptval(check=False)
    def hold(self, high: uint64_t, low: uint64_t) -> cython.bint:
        for i in range(self.count):
            network = self.words + 4 * i
            if low & network[3] == network[1] and high & network[2] == network[0]:
                return True
        return False


@cython.final
@cython.cclass
class Locality:
    configured: _Networks
    private: _Networks
    no_one: _Networks

    def __init__(self, networks: Iterable[str]) -> None:
        self.configured = _Networks(networks)
        self.private = _Networks(PRIVATE)
        self.no_one = _Networks(NO_ONE)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _scope(self, high: uint64_t, low: uint64_t, mark: cython.int) -> cython.int:
        scope: cython.int = INTERNET
        if self.no_one.hold(high, low):
            scope = GROUP
        elif mark == LOCAL or self.configured.hold(high, low) or (mark == UNSET and self.private.hold(high, low)):
            scope = LAN
        return scope

    def run(self, rows: RowView, notes_at: cython.size_t) -> list[int]:
        """Leave NOBODY in the slot of each end that is no device. Returns the rows between two outside addresses."""
        notes = cython.cast(pointer[Note], notes_at)
        foreign = []
        for i in range(rows.shape[0]):
            row, note = cython.address(rows[i]), cython.address(notes[i])
            origin = self._scope(row.orig_hi, row.orig_lo, row.local_orig)
            note.scope = self._scope(row.resp_hi, row.resp_lo, row.local_resp)
            subnet_broadcast: cython.bint = (
                row.resp_hi == 0 and row.resp_lo & 255 == 255 and row.proto != TCP and not note.answered
            )
            if note.scope == LAN and origin == LAN and subnet_broadcast:
                note.scope = GROUP
            note.orig.slot = 0 if origin == LAN else NOBODY
            note.resp.slot = 0 if note.scope == LAN else NOBODY
            if origin == INTERNET and note.scope == INTERNET:
                foreign.append(i)
        return foreign
