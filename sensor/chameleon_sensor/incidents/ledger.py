# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Adds up clues, row by row, and opens, raises and closes incidents."""

from collections.abc import Mapping
from typing import Any

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.features.derive import Features
from cython.cimports.chameleon_sensor.history.index import Index
from cython.cimports.chameleon_sensor.history.note import NAME_BYTES, NOBODY, Note, Side, mix
from cython.cimports.chameleon_sensor.incidents.case import (
    ANOMALY,
    CASES,
    HIGH,
    LOW,
    MEDIUM,
    PENDING,
    SCAN,
    SUSPECT,
    Case,
    Clue,
    Docket,
    pin,
    record,
    rescore,
)
from cython.cimports.chameleon_sensor.incidents.clue import Scale, suspect, target
from cython.cimports.chameleon_sensor.incidents.sieve import Sieve
from cython.cimports.chameleon_sensor.read.row import RowView
from cython.cimports.libc.math import INFINITY, expf
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

from chameleon_sensor.bundle.manifest import Thresholds
from chameleon_sensor.history.table import Table
from chameleon_sensor.records.incident import QUIET_SECONDS

QUIET = cython.declare(uint32_t, QUIET_SECONDS)
FADE = cython.declare(cython.float, 6 * 3600)  # evidence falls by e in this time
LISTED = cython.declare(cython.float, 0.6)  # the scores at which an incident is low, medium and high
ALERTING = cython.declare(cython.float, 1)
GRAVE = cython.declare(cython.float, 8)
STRANGERS = cython.declare(uint32_t, 4)  # incidents for addresses on probation, and as many again for scans


@cython.final
@cython.cclass
class Ledger:
    tables = cython.declare(dict, visibility="readonly")
    closed = cython.declare(list, visibility="readonly")  # cases that have closed, as dicts; the caller empties it
    changed = cython.declare(set, visibility="readonly")  # the slots of open cases with new evidence
    raised = cython.declare(set, visibility="readonly")  # of those, the ones that opened or rose
    sieve = cython.declare(Sieve, visibility="public")
    decisions: dict[int, Any]
    cases: pointer[Case]
    docket: pointer[Docket]
    index: Index
    scale: Scale
    due: uint32_t  # no case closes before this
    closes_at: cython.double  # nor, by the owner's decision, before this on the log's clock

    def __init__(self, thresholds: Thresholds, sieve: Sieve) -> None:
        cases, docket = Table(CASES, sizeof(Case)), Table(1, sizeof(Docket))
        self.tables = {"cases": cases, "docket": docket}
        self.cases = cast(pointer[Case], cast(cython.size_t, cases.address))
        self.docket = cast(pointer[Docket], cast(cython.size_t, docket.address))
        self.index = Index(CASES)
        self.closed, self.changed, self.raised, self.decisions = [], set(), set(), {}
        self.sieve = sieve
        self.weigh_by(thresholds)

    def weigh_by(self, thresholds: Thresholds) -> None:
        self.scale = Scale(thresholds.malicious, thresholds.anomaly, thresholds.alert)

    def reindex(self) -> None:
        for slot in range(self.docket.used):
            if self.cases[slot].serial:
                self.index.put(mix(self.cases[slot].serial, self.cases[slot].role), slot)
        self.due = 0

    def open_slots(self) -> list[int]:
        return [slot for slot in range(self.docket.used) if self.cases[slot].severity != PENDING]

    def case(self, slot: int32_t) -> Any:
        return self.cases[slot]

    def decide(self, closed: Mapping[str, float], now: uint32_t, wall: cython.double) -> None:
        """Take the owner's decisions to close incidents."""
        self.decisions = {int(key, 16): when for key, when in closed.items()}
        for slot in range(self.docket.used):
            case = address(self.cases[slot])
            if case.severity != PENDING:
                case.closes_at, case.stamp = self.decisions.get(case.id, 0), now
        self._sweep(now, wall + 1)

    @cython.cfunc
    def _sweep(self, now: uint32_t, wall: cython.double) -> cython.void:
        self.due, self.closes_at = now + QUIET, INFINITY
        for slot in range(self.docket.used):
            case = address(self.cases[slot])
            if case.severity == PENDING:
                continue
            if now >= case.due or 0 < case.closes_at < wall:
                case.revision += 1
                self.closed.append(case[0])
                self.changed.discard(slot)
                self.raised.discard(slot)
                self.index.drop(slot)
                memset(case, 0, sizeof(Case))
                case.stamp = now
                continue
            self.due = min(self.due, case.due)
            if case.closes_at:
                self.closes_at = min(self.closes_at, case.closes_at)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _vacancy(self, now: uint32_t) -> int32_t:
        """An unused slot, or else the weakest of a few that hold no incident."""
        docket = self.docket
        docket.stamp = now
        if docket.used < CASES:
            docket.used += 1
            return docket.used - 1
        found: int32_t = NOBODY
        least: cython.float = INFINITY
        for looked in range(CASES):
            if looked >= 8 and found != NOBODY:
                break
            docket.hand = (docket.hand + 1) % CASES
            case = address(self.cases[docket.hand])
            worth: cython.float = (case.score + (not case.probation)) * (now < case.due)
            if case.severity == PENDING and worth < least:
                found, least = docket.hand, worth
        return found

    @cython.cfunc
    @cython.exceptval(check=False)
    def _case_for(self, side: pointer[Side], clue: pointer[Clue]) -> int32_t:
        note = clue.note
        key = mix(side.serial, clue.role)
        slot = self.index.find(key)
        if slot != NOBODY and note.now < self.cases[slot].due:
            return slot
        if slot == NOBODY and (slot := self._vacancy(note.now)) == NOBODY:
            return NOBODY
        self.index.put(key, slot)
        case = address(self.cases[slot])
        memset(case, 0, sizeof(Case))
        case.serial, case.role, case.first_seen = side.serial, clue.role, clue.row.ts
        case.began, case.scored, case.step = note.now, note.now, 1
        case.known = note.known if clue.role == SUSPECT else note.resp_known
        case.usual_per_hour = note.usual_per_hour if clue.role == SUSPECT else note.resp_usual_per_hour
        return slot

    @cython.cfunc
    @cython.exceptval(check=False)
    def _may_open(self, clue: pointer[Clue]) -> cython.bint:
        """Ration the incidents of addresses on probation, since a flood can spoof any number of them."""
        docket, now = self.docket, clue.note.now
        if now - docket.stranger_seen > QUIET:
            docket.strangers = 0
        docket.stamp = docket.stranger_seen = now
        if docket.strangers >= STRANGERS * (1 + (clue.kind == SCAN)):
            return False
        docket.strangers += 1
        return True

    @cython.cfunc
    def _open(self, case: pointer[Case], clue: pointer[Clue]) -> cython.void:
        case.high, case.low = clue.high, clue.low
        case.id = mix(mix(clue.high, clue.low), cast(uint64_t, clue.row.ts * 1000) * 2 + clue.role)
        for i in range(sizeof(clue.row.uid)):
            case.id = mix(case.id, cast(cython.uchar, clue.row.uid[i]))
        case.closes_at = self.decisions.get(case.id, 0)
        if case.closes_at:
            self.closes_at = min(self.closes_at, case.closes_at)

    @cython.cfunc
    def _add(self, side: pointer[Side], clue: pointer[Clue], names: object) -> cython.void:
        if not self.sieve.admits(clue, names) or (slot := self._case_for(side, clue)) == NOBODY:
            return
        case, now = address(self.cases[slot]), clue.note.now
        if now != case.scored:
            rescore(case, expf(-cast(cython.float, now - case.scored) / FADE))
        record(case, clue, names)
        case.score = rescore(case, 1)
        case.peak = max(case.peak, case.score)
        case.stamp = case.scored = now
        case.mac, case.probation = side.mac, side.probation
        memcpy(case.name, side.name, NAME_BYTES)
        if case.severity == PENDING or case.score >= LISTED:  # a stray clue does not keep an incident open
            case.due = now + QUIET

        severity: cython.int = LOW if case.score >= LISTED else PENDING
        if clue.may_alert and case.score >= ALERTING:
            severity = HIGH if case.score >= GRAVE and clue.kind != ANOMALY else MEDIUM
        if severity > case.severity and (case.severity != PENDING or not side.probation or self._may_open(clue)):
            if case.severity == PENDING:
                self._open(case, clue)
            if case.severity < MEDIUM:
                case.detected_at, case.pinned = clue.note.end, 0
                pin(case)
            case.severity = severity
            self.raised.add(slot)
        if case.severity != PENDING:
            case.revision += 1
            self.changed.add(slot)

    def run(
        self,
        rows: RowView,
        notes_at: cython.size_t,
        features_at: cython.size_t,
        malicious_at: cython.size_t,
        anomaly_at: cython.size_t,
        names: object,
    ) -> None:
        notes, features = cast(pointer[Note], notes_at), cast(pointer[Features], features_at)
        malicious, anomaly = cast(cython.p_float, malicious_at), cast(cython.p_float, anomaly_at)
        clue = cython.declare(Clue)
        for i in range(rows.shape[0]):
            note = address(notes[i])
            if note.now >= self.due or note.wall > self.closes_at + 1:
                self._sweep(note.now, note.wall - 1)
            clue.row, clue.note, clue.features = address(rows[i]), note, address(features[i])
            if note.orig.slot != NOBODY and suspect(address(clue), address(self.scale), malicious[i], anomaly[i]):
                self._add(address(note.orig), address(clue), names)
            if note.flooded:
                target(address(clue))
                self._add(address(note.resp), address(clue), names)
