# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Each device's history, advanced row by row. It never reads a score, so it is the same under every bundle."""

from typing import TYPE_CHECKING, Any

import cython
import numpy as np
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.history.note import DEVICES, DOMAIN_BYTES, INTERNET, NOBODY, TCP, Note, Side, mix
from cython.cimports.chameleon_sensor.history.outbound import remember_outbound
from cython.cimports.chameleon_sensor.history.past import (
    DAYS,
    ENDPOINTS,
    FADE_STEPS,
    HABITS,
    HOURS,
    MINUTE,
    NETWORKS,
    OPEN,
    PEERS,
    PORTS,
    QUARTER,
    SHAPES,
    SOURCES,
    Counts,
    Endpoint,
    Open,
    Past,
    Peer,
    Port,
    Slot,
    Tables,
    Uplink,
    View,
    add,
    fade,
    fading,
    usual_per_hour,
)
from cython.cimports.chameleon_sensor.read.row import Row
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.string import memset, strncpy

from chameleon_sensor.history.table import Table
from chameleon_sensor.history.text import fit_domain

AWAY = cython.declare(uint32_t, 86400)  # a longer silence, or jump of the clock, is not time spent learning
HABIT_AGE = cython.declare(uint32_t, 3 * 86400)
FLOOD = cython.declare(cython.float, 1000)  # inbound attempts in a minute, above ten times the usual
FLOOD_PACKETS = cython.declare(cython.float, 5000)  # a second, in one unanswered connection

_SECONDS = np.outer([1, FADE_STEPS], np.arange(FADE_STEPS)).reshape(-1, 1)
_FADES = np.exp(-_SECONDS / [MINUTE, QUARTER, HOURS, DAYS]).round(12).astype(np.float32)


@cython.cfunc
@cython.exceptval(check=False)
def _catch_up(tables: pointer[Tables], past: pointer[Past], side: pointer[Side], note: pointer[Note]) -> cython.void:
    if past.serial != side.serial:
        memset(past, 0, sizeof(Past))
        past.serial, past.stamp = side.serial, note.now
    passed: uint32_t = note.now - past.stamp
    if passed:
        left = fading(tables, passed)
        fade(address(past.rows), address(left))
        fade(address(past.failures), address(left))
        fade(address(past.dead), address(left))
        fade(address(past.friends), address(left))
        fade(address(past.ports), address(left))
        fade(address(past.sent), address(left))
        fade(address(past.pressure), address(left))
        fade(address(past.inbound), address(left))
        fade(address(past.lookups), address(left))
        past.known += passed if passed <= AWAY else 0
        past.stamp = note.now


@cython.cfunc
@cython.exceptval(check=False)
def _tally(past: pointer[Past], note: pointer[Note]) -> cython.void:
    hour = cast(uint32_t, max(note.wall, note.end) / 3600)
    if hour != past.hour:
        passed: uint32_t = min(cast(uint32_t, hour - past.hour), 24)
        for ago in range(passed):
            past.activity[(hour + 24 - ago) % 24] = 0
        past.hour = hour
    past.activity[hour % 24] += 1
    past.connections += 1


@cython.cfunc
@cython.exceptval(check=False)
def _remember_inbound(past: pointer[Past], row: pointer[Row], note: pointer[Note]) -> cython.void:
    """Callers get no entries of their own, so however many there are, they push nothing out."""
    caller = mix(row.orig_hi, row.orig_lo)
    past.calls_to_port = past.calls_to_port + 1 if note.port == past.last_called_port else 0
    sweeping: cython.bint = (
        caller == past.last_caller and past.calls_to_port < 4 and note.sent < 200 * max(note.packets, 1)
    )
    past.last_caller, past.last_called_port = caller, note.port
    weight: cython.float = 1
    if note.packets > FLOOD_PACKETS * max(note.duration, 4) and 100 * note.received < note.sent and row.proto != TCP:
        weight = 2 * FLOOD
    elif sweeping or row.interim or (note.two_way and note.orig.slot != NOBODY):
        weight = 0  # a port scan, or a neighbour that is being served
    elif note.two_way:
        weight = 0.2
    add(address(past.inbound), not row.interim)
    add(address(past.pressure), weight)
    usual: cython.float = max(past.pressure.days - past.pressure.hours, 0) * 60 / min(past.known + 3600, DAYS)
    note.flooded = weight > 0 and past.pressure.minute > FLOOD + 10 * usual
    note.resp_known = past.known
    note.resp_usual_per_hour = usual_per_hour(address(past.inbound), past.known)


@cython.cfunc
@cython.exceptval(check=False)
def _watch_uplink(uplink: pointer[Uplink], row: pointer[Row], view: pointer[View], note: pointer[Note]) -> cython.void:
    """A session that began before an outage is logged during it, and is no sign that it has ended."""
    began: cython.double = note.now - max(note.wall - row.ts, 0)
    if note.scope == INTERNET and note.answered:
        if began > uplink.lost_at:
            uplink.first_loser, uplink.down = 0, False
    elif note.scope == INTERNET and view.failed and view.endpoint.slot.answers:
        if not uplink.first_loser:
            uplink.first_loser, uplink.lost_at = note.orig.serial, began
        uplink.down |= uplink.first_loser != note.orig.serial
    uplink.stamp = note.now
    note.uplink_down = uplink.down and note.scope == INTERNET
    if uplink.down and note.now > uplink.lost_at + MINUTE:
        uplink.last_down = note.now
    if view.past.outage > 0.3 and view.failed and view.endpoint.slot.answers:
        view.past.last_outage = note.now
    last: uint32_t = max(uplink.last_down, view.past.last_outage)
    view.outage_ago = note.now - last if last else DAYS


@cython.cfunc
def _keep_habit(view: pointer[View], row: pointer[Row], note: pointer[Note], names: object) -> cython.int:
    """List the answering endpoints that the device uses most, for its owner to read."""
    slot = address(view.endpoint.slot)
    habit = address(view.past.habits[0])
    for i in range(HABITS):
        if view.past.habits[i].key == slot.key:
            view.past.habits[i].count = slot.count
            return 0
        if view.past.habits[i].count < habit.count:
            habit = address(view.past.habits[i])
    if slot.first > 3600 and note.known - slot.first < min(slot.first, HABIT_AGE):
        return 0  # too new to be called normal
    if slot.count <= habit.count:
        habit.count *= 0.999  # so that one which has ended makes way in time
        return 0
    habit.key, habit.count, habit.high, habit.low = slot.key, slot.count, row.resp_hi, row.resp_lo
    habit.port, habit.proto = note.port, row.proto
    name = fit_domain(cast(dict, names).get(row.peer_name, ""), DOMAIN_BYTES) if row.peer_name else b""
    strncpy(habit.name, name, DOMAIN_BYTES - 1)
    return 0


@cython.final
@cython.cclass
class Memory:
    if TYPE_CHECKING:  # memory.pxd declares it
        at: Any

    def __init__(self) -> None:
        self.tables = tables = {
            "uplink": Table(1, sizeof(Uplink)),
            "pasts": Table(DEVICES, sizeof(Past)),
            "endpoints": Table(DEVICES * ENDPOINTS, sizeof(Endpoint)),
            "peers": Table(DEVICES * PEERS, sizeof(Peer)),
            "ports": Table(DEVICES * PORTS, sizeof(Port)),
            "shapes": Table(DEVICES * SHAPES, sizeof(Slot)),
            "networks": Table(DEVICES * NETWORKS, sizeof(Slot)),
            "sources": Table(DEVICES * SOURCES, sizeof(Slot)),
            "opens": Table(DEVICES * OPEN, sizeof(Open)),
        }
        self.at.fades = cast(pointer[Counts], cast(cython.size_t, _FADES.ctypes.data))
        self.at.uplink = cast(pointer[Uplink], cast(cython.size_t, tables["uplink"].address))
        self.at.pasts = cast(pointer[Past], cast(cython.size_t, tables["pasts"].address))
        self.at.endpoints = cast(pointer[Endpoint], cast(cython.size_t, tables["endpoints"].address))
        self.at.peers = cast(pointer[Peer], cast(cython.size_t, tables["peers"].address))
        self.at.ports = cast(pointer[Port], cast(cython.size_t, tables["ports"].address))
        self.at.shapes = cast(pointer[Slot], cast(cython.size_t, tables["shapes"].address))
        self.at.networks = cast(pointer[Slot], cast(cython.size_t, tables["networks"].address))
        self.at.sources = cast(pointer[Slot], cast(cython.size_t, tables["sources"].address))
        self.at.opens = cast(pointer[Open], cast(cython.size_t, tables["opens"].address))

    def past(self, slot: cython.int) -> Any:
        return self.at.pasts[slot]

    @cython.cfunc
    @cython.exceptval(-1, check=True)
    def advance(self, row: pointer[Row], note: pointer[Note], view: pointer[View], names: object) -> cython.int:
        """Take in one row. `view` then shows the originator's history, or else the responder's, or nothing."""
        note.repeat, note.flooded, note.fresh_bytes = False, False, note.sent
        view.past, view.endpoint = cython.NULL, cython.NULL
        if note.resp.slot != NOBODY:
            view.past = address(self.at.pasts[note.resp.slot])
            _catch_up(address(self.at), view.past, address(note.resp), note)
            _remember_inbound(view.past, row, note)
            if not row.interim:
                _tally(view.past, note)
        if note.orig.slot != NOBODY:
            view.past = past = address(self.at.pasts[note.orig.slot])
            _catch_up(address(self.at), past, address(note.orig), note)
            note.known = past.known
            remember_outbound(address(self.at), row, note, view)
            _watch_uplink(self.at.uplink, row, view, note)
            note.usual_per_hour = usual_per_hour(address(past.rows), past.known)
            if not note.repeat:
                _tally(past, note)
            if note.answered:
                _keep_habit(view, row, note, names)
        return 0
