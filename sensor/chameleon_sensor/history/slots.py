# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Finds a key in one device's part of a table, and decides what a full table forgets."""

import cython
from cython import cast, pointer
from cython.cimports.chameleon_sensor.history.note import Note
from cython.cimports.chameleon_sensor.history.past import WAYS, Counts, Slot, Tables, doublings, fading, ways_of
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memset

UNANSWERED_WAYS = cython.declare(cython.int, 3)  # so that a scan cannot push out a device's real peers


@cython.cfunc
@cython.exceptval(check=False)
def entry(
    tables: pointer[Tables],
    table: cython.p_void,
    size: cython.size_t,
    quota: uint32_t,
    key: uint64_t,
    note: pointer[Note],
    left: pointer[Counts],
) -> cython.p_void:
    """The originator's entry for a key, or a new one. `left` is set to what time has left of the entry's counts."""
    ways = ways_of(table, size, quota, key, note)
    short_key = cast(uint32_t, key)
    # A session is logged when it ends, and is no newer for that.
    began: uint32_t = note.known - min(cast(uint32_t, note.duration), note.known)
    slot: pointer[Slot] = cython.NULL
    for way in range(WAYS):
        slot = cast(pointer[Slot], ways + size * way)
        if slot.owner != note.orig.serial:
            break
        if slot.key == short_key:
            left[0] = fading(tables, note.now - slot.stamp)
            slot.pause = max(slot.pause, note.now - slot.stamp)
            slot.stamp, slot.first = note.now, min(slot.first, began)
            slot.count = max(slot.count * left.days, 1e-3)
            if slot.answers:
                slot.answers = max(slot.answers * left.days, 1e-4)
            return slot
    else:
        slot = _stalest(ways, size, note.now)
    memset(slot, 0, size)
    slot.stamp, slot.key, slot.owner, slot.first = note.now, short_key, note.orig.serial, began
    left[0] = Counts(1, 1, 1, 1)
    return slot


@cython.cfunc
@cython.exceptval(check=False)
def _stalest(ways: cython.p_char, size: cython.size_t, now: uint32_t) -> pointer[Slot]:
    """The entry that is most overdue by its own pace. A nightly habit outlasts passers-by, but not once it ends."""
    unanswered: cython.int = 0
    for way in range(WAYS):
        unanswered += cast(pointer[Slot], ways + size * way).answers == 0
    stalest: pointer[Slot] = cython.NULL
    most: cython.float = -1
    for way in range(WAYS):
        slot = cast(pointer[Slot], ways + size * way)
        patience: cython.float = (300.0 + slot.pause) * (1 + doublings(slot.count))
        overdue: cython.float = (60.0 + (now - slot.stamp)) / patience
        if (slot.answers == 0) == (unanswered >= UNANSWERED_WAYS) and overdue > most:
            stalest, most = slot, overdue
    return stalest
