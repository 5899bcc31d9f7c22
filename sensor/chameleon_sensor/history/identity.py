# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Tells which device each local end of a connection is.

A device is known by its MAC where the log has one, so it keeps its history when its address changes.
Only an originator's MAC can move or claim an address: a responder's is often that of a router on the way.
"""

import cython
from cython import pointer
from cython.cimports.chameleon_sensor.history.note import NAME_BYTES, NOBODY, Note, Side, mix
from cython.cimports.chameleon_sensor.history.roster import Member, Roster
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, strncpy

from chameleon_sensor.history.text import fit_host_name

SETTLING = cython.declare(cython.double, 600)  # seconds after a move in which another one looks like a router's
ROUTER_MEMORY = cython.declare(uint32_t, 7 * 86400)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_leased(high: uint64_t, low: uint64_t) -> cython.bint:
    """An IPv4 address that is not link-local: the kind of which a device has one at a time."""
    return bool(high == 0 and low >> 32 == 0xFFFF and (low >> 16) & 0xFFFF != 0xA9FE)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_router(member: pointer[Member], now: uint32_t) -> cython.bint:
    return bool(member.routed != 0 and now - member.routed <= ROUTER_MEMORY)


@cython.cfunc
@cython.exceptval(check=False)
def _by_address(roster: Roster, high: uint64_t, low: uint64_t, now: uint32_t) -> int32_t:
    slot = roster.living(roster.by_address.find(mix(high, low)), now)
    if slot == NOBODY:
        slot = roster.admit(now)
        roster.settle(slot, high, low, now)
    return slot


@cython.cfunc
@cython.exceptval(check=False)
def _follows(roster: Roster, slot: int32_t, row: pointer[Row], now: uint32_t) -> cython.bint:
    """A known MAC shows another address. Is that the same device, or one behind it?"""
    member = cython.address(roster.members[slot])
    if _is_router(member, now):
        return False
    if not _is_leased(row.orig_hi, row.orig_lo):
        return True
    if _is_leased(member.high, member.low):
        if row.orig_lo == member.former_low and row.ts <= member.moved_ts:
            return True  # a connection from before the move has only now ended
        if member.moves and row.ts - member.moved_ts < SETTLING:
            member.moves += 1
            if member.moves > 2 or row.orig_lo == member.former_low:
                roster.settle(slot, 0, member.former_low, now)
                return False
        else:
            member.moves, member.former_low = 1, member.low
        member.moved_ts = row.ts
    roster.settle(slot, row.orig_hi, row.orig_lo, now)
    return True


@cython.cfunc
@cython.exceptval(check=False)
def _originator(roster: Roster, row: pointer[Row], now: uint32_t) -> int32_t:
    if not row.orig_mac:
        return _by_address(roster, row.orig_hi, row.orig_lo, now)
    slot = roster.living(roster.by_mac.find(mix(0, row.orig_mac)), now)
    if slot == NOBODY:
        slot = roster.living(roster.by_address.find(mix(row.orig_hi, row.orig_lo)), now)
        if slot == NOBODY or roster.members[slot].mac:
            slot = roster.admit(now)
            roster.settle(slot, row.orig_hi, row.orig_lo, now)
        roster.members[slot].mac = row.orig_mac
        roster.by_mac.put(mix(0, row.orig_mac), slot)
        return slot
    member = cython.address(roster.members[slot])
    if member.high == row.orig_hi and member.low == row.orig_lo:
        if not member.holds_address:
            roster.settle(slot, row.orig_hi, row.orig_lo, now)
        return slot
    if _follows(roster, slot, row, now):
        return slot
    member.routed = member.seen = member.stamp = now
    return _by_address(roster, row.orig_hi, row.orig_lo, now)


@cython.cfunc
@cython.exceptval(check=False)
def _responder(roster: Roster, row: pointer[Row], now: uint32_t) -> int32_t:
    if row.resp_mac and not _is_leased(row.resp_hi, row.resp_lo):
        slot = roster.living(roster.by_mac.find(mix(0, row.resp_mac)), now)
        if slot != NOBODY and not _is_router(cython.address(roster.members[slot]), now):
            return slot
    return _by_address(roster, row.resp_hi, row.resp_lo, now)


@cython.cfunc
def _meet(
    roster: Roster, side: pointer[Side], note: pointer[Note], alive: cython.bint, name_key: uint64_t, names: object
) -> cython.void:
    member = cython.address(roster.members[side.slot])
    if not member.rows:
        member.first_seen = note.end
    member.rows = min(member.rows + 1, 1 << 30)
    member.stamp = note.now
    if alive or not member.tracked:  # calls to a device that has left do not keep it on the list
        member.seen, member.last_seen = note.now, max(note.wall, note.end)
    if note.two_way and not member.tracked:
        roster.promote(side.slot, note.now)
    if name_key and name_key != member.name_key:
        member.name_key = name_key
        name = fit_host_name(cython.cast(dict, names).get(name_key, ""), NAME_BYTES)
        strncpy(member.name, name, NAME_BYTES - 1)
    side.serial, side.mac, side.probation = member.serial, member.mac, not member.tracked
    memcpy(side.name, member.name, NAME_BYTES)


def identify(roster: Roster, rows: RowView, notes_at: cython.size_t, names: object) -> None:
    notes = cython.cast(pointer[Note], notes_at)
    for i in range(rows.shape[0]):
        row, note = cython.address(rows[i]), cython.address(notes[i])
        if note.orig.slot != NOBODY:
            note.orig.slot = _originator(roster, row, note.now)
            _meet(roster, cython.address(note.orig), note, True, row.orig_name, names)
        if note.resp.slot != NOBODY:
            note.resp.slot = _responder(roster, row, note.now)
            _meet(roster, cython.address(note.resp), note, note.answered, row.resp_name, names)
