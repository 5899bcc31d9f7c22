# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""The slots that devices live in. A new address waits in a small ring, so spoofed ones only push out each other."""

from typing import Any

import cython
from cython import double, pointer
from cython.cimports.chameleon_sensor.history.index import Index
from cython.cimports.chameleon_sensor.history.note import DEVICES, NOBODY, PROBATION, mix
from cython.cimports.chameleon_sensor.history.roster import Member, Register
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

from chameleon_sensor.history.table import Table

EXPIRY = cython.declare(uint32_t, 30 * 86400)  # seconds of silence
SAMPLE = cython.declare(cython.int, 4)  # how many are compared to find one to push out


@cython.final
@cython.cclass
class Roster:
    def __init__(self) -> None:
        members, book = Table(DEVICES, cython.sizeof(Member)), Table(1, cython.sizeof(Register))
        self.tables = {"members": members, "register": book}
        self.members = cython.cast(pointer[Member], cython.cast(cython.size_t, members.address))
        self.book = cython.cast(pointer[Register], cython.cast(cython.size_t, book.address))
        self.by_address = Index(DEVICES)
        self.by_mac = Index(DEVICES)

    def reindex(self) -> None:
        for slot in range(self.book.used):
            member = cython.address(self.members[slot])
            if member.holds_address:
                self.by_address.put(mix(member.high, member.low), slot)
            if member.mac:
                self.by_mac.put(mix(0, member.mac), slot)

    def census(self, now: uint32_t) -> tuple[list[int], int]:
        """The slots of the tracked devices, and the number of addresses on probation."""
        tracked, waiting = [], 0
        for slot in range(self.book.used):
            member = cython.address(self.members[slot])
            # One with neither is an address that was only called, and then turned out to be a known MAC's.
            if (member.holds_address or member.mac) and now - member.seen <= EXPIRY:
                if member.tracked:
                    tracked.append(slot)
                else:
                    waiting += 1
        return tracked, waiting

    def member(self, slot: int32_t) -> Any:
        return self.members[slot]

    @cython.cfunc
    @cython.exceptval(check=False)
    def _forget(self, slot: int32_t, now: uint32_t) -> cython.void:
        self.by_address.drop(slot)
        self.by_mac.drop(slot)
        memset(cython.address(self.members[slot]), 0, cython.sizeof(Member))
        self.members[slot].stamp = now

    @cython.cfunc
    @cython.exceptval(check=False)
    def admit(self, now: uint32_t) -> int32_t:
        """A slot for a new address, on probation. Of a few in the ring, the least active makes way."""
        book = self.book
        slot: int32_t = book.used
        if book.waiting < PROBATION:
            expired = self._vacancy(now, False)  # its pages are in memory already, and an unused slot's are not
            if expired == NOBODY:
                book.used += 1
            else:
                slot = expired
                self._forget(slot, now)
            book.ring[book.waiting] = slot
            book.waiting += 1
        else:
            least: double = 1e30
            for _ in range(SAMPLE):
                book.ring_hand = (book.ring_hand + 1) % PROBATION
                member = cython.address(self.members[book.ring[book.ring_hand]])
                activity: double = member.rows / (600.0 + (now - member.seen))
                if activity < least:
                    least, slot = activity, book.ring[book.ring_hand]
            self._forget(slot, now)
        book.stamp = now
        book.serial += 1
        self.members[slot].serial = book.serial
        self.members[slot].born = self.members[slot].seen = now
        return slot

    @cython.cfunc
    @cython.exceptval(check=False)
    def _vacancy(self, now: uint32_t, full: cython.bint) -> int32_t:
        """A device that has expired or, in a full table, been away for longer than it was here."""
        found: int32_t = NOBODY
        most: double = 1
        for _ in range(8 * SAMPLE):
            self.book.slot_hand = (self.book.slot_hand + 1) % max(self.book.used, 1)
            member = cython.address(self.members[self.book.slot_hand])
            patience: double = min(60.0 + (member.seen - member.born), EXPIRY) if full else EXPIRY
            absence: double = (now - member.seen) / patience
            if member.tracked and absence > most:
                found, most = self.book.slot_hand, absence
        return found

    @cython.cfunc
    @cython.exceptval(check=False)
    def promote(self, slot: int32_t, now: uint32_t) -> cython.void:
        """End a device's probation, if there is room."""
        book = self.book
        book.stamp = now
        full: cython.bint = book.used - book.waiting == DEVICES - PROBATION
        spare = self._vacancy(now, True) if full else NOBODY
        if full and spare == NOBODY:
            return
        place = 0
        while book.ring[place] != slot:
            place += 1
        if full:
            self._forget(spare, now)
            book.ring[place] = spare
        else:
            book.waiting -= 1
            book.ring[place] = book.ring[book.waiting]
        self.members[slot].tracked = True

    @cython.cfunc
    @cython.exceptval(check=False)
    def living(self, slot: int32_t, now: uint32_t) -> int32_t:
        """The slot, unless its device has expired: then its address and MAC are free for a fresh start."""
        if slot == NOBODY or now - self.members[slot].seen <= EXPIRY:
            return slot
        self.by_address.drop(slot)
        self.by_mac.drop(slot)
        self.members[slot].holds_address = False
        self.members[slot].mac = 0
        self.members[slot].stamp = now
        return NOBODY

    @cython.cfunc
    @cython.exceptval(check=False)
    def settle(self, slot: int32_t, high: uint64_t, low: uint64_t, now: uint32_t) -> cython.void:
        """Give a device an address, taking it from whoever had it."""
        key = mix(high, low)
        holder = self.by_address.find(key)
        if holder != NOBODY:
            self.by_address.drop(holder)
            self.members[holder].holds_address = False
            self.members[holder].stamp = now
        self.by_address.put(key, slot)
        member = cython.address(self.members[slot])
        member.high, member.low, member.holds_address, member.stamp = high, low, True, now
