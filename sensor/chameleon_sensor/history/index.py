# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True, initializedcheck=False
"""Finds the slot of a table that holds a key. It is not saved: its owner rebuilds it from the table."""

import cython
import numpy as np
from cython.cimports.chameleon_sensor.history.note import NOBODY
from cython.cimports.libc.stdint import int32_t, uint64_t

MASK = cython.declare(uint64_t, 4095)


@cython.final
@cython.cclass
class Index:
    """Chained hashing. Keys are hashes already, and a slot has one key at most."""

    def __init__(self, slots: int) -> None:
        self.heads = np.full(MASK + 1, NOBODY, np.int32)
        self.links = np.full(slots, NOBODY, np.int32)
        self.keys = np.zeros(slots, np.uint64)

    @cython.cfunc
    @cython.exceptval(check=False)
    def find(self, key: uint64_t) -> int32_t:
        slot = self.heads[key & MASK]
        while slot != NOBODY and self.keys[slot] != key:
            slot = self.links[slot]
        return slot

    @cython.cfunc
    @cython.exceptval(check=False)
    def drop(self, slot: int32_t) -> cython.void:
        link = cython.address(self.heads[self.keys[slot] & MASK])
        while link[0] != NOBODY and link[0] != slot:
            link = cython.address(self.links[link[0]])
        if link[0] == slot:
            link[0] = self.links[slot]

    @cython.cfunc
    @cython.exceptval(check=False)
    def put(self, key: uint64_t, slot: int32_t) -> cython.void:
        self.drop(slot)
        self.keys[slot] = key
        self.links[slot] = self.heads[key & MASK]
        self.heads[key & MASK] = slot
