# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""What a device's history learns from a connection that the device opened."""

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.history.note import GROUP, INTERNET, TCP, Note, mix
from cython.cimports.chameleon_sensor.history.past import (
    ENDPOINTS,
    OPEN,
    PEERS,
    PORTS,
    SHAPES,
    WAYS,
    Counts,
    Endpoint,
    Open,
    Past,
    Peer,
    Port,
    Slot,
    Tables,
    View,
    add,
    fade,
    faded,
    fading,
    prefetch,
)
from cython.cimports.chameleon_sensor.read.row import Row
from cython.cimports.libc.math import fabsf, log2f
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

UNANSWERED_WAYS = cython.declare(cython.int, 3)  # so that a scan cannot push out a device's real peers
SMOOTHING = cython.declare(cython.float, 0.25)
# No more of one endpoint's failures count towards an outage, or an attack could hide behind its own.
OUTAGE_FAILURES = cython.declare(cython.float, 2)
RETRY_SECONDS = cython.declare(cython.float, 70)  # the longest pause between two SYNs of one attempt


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _set(
    table: cython.p_void, size: cython.size_t, quota: uint32_t, key: uint64_t, note: pointer[Note]
) -> cython.p_char:
    """The WAYS slots, in the originator's part of a table, that may hold a key."""
    return cast(cython.p_char, table) + size * (note.orig.slot * quota + WAYS * ((key >> 40) * (quota // WAYS) >> 24))


@cython.cfunc
@cython.exceptval(check=False)
def _entry(
    tables: pointer[Tables],
    table: cython.p_void,
    size: cython.size_t,
    quota: uint32_t,
    key: uint64_t,
    note: pointer[Note],
    left: pointer[Counts],
) -> cython.p_void:
    """The originator's entry for a key, or a new one. `left` is set to what time has left of the entry's counts."""
    ways = _set(table, size, quota, key, note)
    short_key = cast(uint32_t, key)
    slot: pointer[Slot] = cython.NULL
    for way in range(WAYS):
        slot = cast(pointer[Slot], ways + size * way)
        if slot.owner != note.orig.serial:
            break
        if slot.key == short_key:
            left[0] = fading(tables, note.now - slot.stamp)
            slot.stamp = note.now
            slot.count = max(slot.count * left.days, 1e-3)
            if slot.answers:
                slot.answers = max(slot.answers * left.days, 1e-4)
            return slot
    else:
        slot = _weakest(ways, size, note.now)
    memset(slot, 0, size)
    slot.stamp, slot.key, slot.owner, slot.first = note.now, short_key, note.orig.serial, note.known
    left[0] = Counts(1, 1, 1, 1)
    return slot


@cython.cfunc
@cython.exceptval(check=False)
def _weakest(ways: cython.p_char, size: cython.size_t, now: uint32_t) -> pointer[Slot]:
    unanswered: cython.int = 0
    for way in range(WAYS):
        unanswered += cast(pointer[Slot], ways + size * way).answers == 0
    weakest: pointer[Slot] = cython.NULL
    least: cython.float = 1e30
    for way in range(WAYS):
        slot = cast(pointer[Slot], ways + size * way)
        worth: cython.float = slot.count / (3600 + (now - slot.stamp))
        if (slot.answers == 0) == (unanswered >= UNANSWERED_WAYS) and worth < least:
            weakest, least = slot, worth
    return weakest


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count(slot: pointer[Slot], note: pointer[Note]) -> cython.void:
    if not note.repeat or not slot.count:
        slot.count += 1
        slot.answers += note.answered


@cython.cfunc
@cython.exceptval(check=False)
def _note_repeat(tables: pointer[Tables], past: pointer[Past], row: pointer[Row], note: pointer[Note]) -> cython.void:
    """Count a connection and its bytes once, however many interim rows it has. A uid alone identifies nothing."""
    left = cython.declare(Counts)
    key = mix(mix(row.resp_lo, cast(uint64_t, row.ts * 1000)), (cast(uint64_t, row.orig_p) << 16) | row.resp_p)
    if not row.interim:  # only look: a final row must not push out the entry of a connection that is still open
        opens = tables.opens + cast(int32_t, note.orig.slot * OPEN)
        for i in range(OPEN):
            if opens[i].slot.key == cast(uint32_t, key) and opens[i].slot.owner == past.serial:
                note.repeat, note.fresh_bytes = True, max(note.sent - opens[i].sent, 0)
                opens[i].slot.count, opens[i].slot.stamp = 0, note.now
        return
    entry = cast(pointer[Open], _entry(tables, tables.opens, sizeof(Open), OPEN, key, note, address(left)))
    note.repeat, note.fresh_bytes = entry.slot.count > 0, max(note.sent - entry.sent, 0)
    entry.slot.count = entry.slot.answers = 1
    entry.sent, past.has_open = note.sent, True


@cython.cfunc
@cython.exceptval(check=False)
def _peer(tables: pointer[Tables], row: pointer[Row], note: pointer[Note]) -> pointer[Peer]:
    """A peer is its name where it has one, so a known name at a new address is no new peer."""
    left = cython.declare(Counts)
    key = mix(row.resp_hi, row.resp_lo)
    peer: pointer[Peer] = cast(
        pointer[Peer], _entry(tables, tables.peers, sizeof(Peer), PEERS, key, note, address(left))
    )
    if row.peer_name:
        peer.alias = cast(uint32_t, row.peer_name) | 1
    if peer.alias:
        _count(address(peer.slot), note)
        first = peer.slot.first
        peer = cast(
            pointer[Peer], _entry(tables, tables.peers, sizeof(Peer), PEERS, mix(1, peer.alias), note, address(left))
        )
        peer.slot.first = min(peer.slot.first, first)
    peer.minute = faded(peer.minute, left.minute) + (not note.repeat)
    peer.new_ports = faded(peer.new_ports, left.quarter)
    return peer


@cython.cfunc
@cython.exceptval(check=False)
def _time_attempt(
    endpoint: pointer[Endpoint], row: pointer[Row], view: pointer[View], size: cython.float
) -> cython.void:
    """Keep track of how regular the attempts on an endpoint are, and how alike in size."""
    started = cast(uint32_t, cast(uint64_t, row.ts * 1000))
    gap: cython.float = fabsf(cast(int32_t, started - endpoint.started)) / 1000
    known: cython.bint = endpoint.slot.count > 0
    view.retry = known and row.proto == TCP and row.orig_p == endpoint.source_port and gap < 2 * RETRY_SECONDS
    if view.retry:
        return
    if known and endpoint.gap:
        endpoint.jitter += SMOOTHING * (fabsf(gap - endpoint.gap) / (gap + endpoint.gap) - endpoint.jitter)
        endpoint.gap += SMOOTHING * (gap - endpoint.gap)
    else:
        endpoint.gap, endpoint.jitter = max(gap, 1e-3) if known else 0, 0.5
    change: cython.float = fabsf(size - endpoint.size) / (size + endpoint.size + 1)
    endpoint.size_change = endpoint.size_change + SMOOTHING * (change - endpoint.size_change) if known else 0.25
    endpoint.started, endpoint.source_port, endpoint.size = started, row.orig_p, size


@cython.cfunc
@cython.exceptval(check=False)
def _port(tables: pointer[Tables], key: uint64_t, note: pointer[Note], view: pointer[View]) -> pointer[Port]:
    left = cython.declare(Counts)
    port: pointer[Port] = cast(
        pointer[Port], _entry(tables, tables.ports, sizeof(Port), PORTS, key, note, address(left))
    )
    if left.minute < 1:
        fade(address(port.rows), address(left))
        fade(address(port.peers), address(left))
        fade(address(port.dead), address(left))
    view.size_surprise = 0
    if note.answered:
        size = log2f(1 + note.sent)
        if port.slot.answers:
            view.size_surprise = size - port.size
        port.size += (size - port.size) / (min(port.slot.answers, 500) + 1)
    return port


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _doublings(amount: cython.float) -> uint32_t:
    """The whole part of log2(1 + amount), read from the float's exponent."""
    number: cython.float = 1 + amount
    bits: uint32_t = 0
    memcpy(address(bits), address(number), sizeof(bits))
    return (bits >> 23) - 127


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _shape_key(port_key: uint64_t, note: pointer[Note]) -> uint64_t:
    sizes = _doublings(note.sent) << 24 | _doublings(note.received) << 16 | _doublings(note.duration) // 3 << 8
    return mix(port_key, sizes | note.handshake << 1 | note.answered)


@cython.cfunc
@cython.exceptval(check=False)
def _shape(tables: pointer[Tables], port_key: uint64_t, note: pointer[Note]) -> pointer[Slot]:
    """A server that has moved is still spoken to in the old way, and another program on the same port is not."""
    left = cython.declare(Counts)
    key = _shape_key(port_key, note)
    shape: pointer[Slot] = cast(
        pointer[Slot], _entry(tables, tables.shapes, sizeof(Slot), SHAPES, key, note, address(left))
    )
    return shape


@cython.cfunc
@cython.exceptval(check=False)
def remember_outbound(
    tables: pointer[Tables], row: pointer[Row], note: pointer[Note], view: pointer[View]
) -> cython.void:
    past = view.past
    if row.interim or past.has_open:
        _note_repeat(tables, past, row, note)
    left = cython.declare(Counts)
    port_key = mix(row.proto, note.port)
    view.port = port = _port(tables, port_key, note, view)
    view.shape = _shape(tables, port_key, note)
    view.peer = peer = _peer(tables, row, note)
    key = mix(port_key, peer.slot.key)
    endpoint = cast(
        pointer[Endpoint], _entry(tables, tables.endpoints, sizeof(Endpoint), ENDPOINTS, key, note, address(left))
    )
    view.endpoint = endpoint

    # A stray packet of a connection that has ended, and a broadcast, expect no answer.
    view.failed = not note.answered and note.scope != GROUP and (note.handshake or not endpoint.slot.answers)
    view.retry = False
    fresh: cython.float = not note.repeat
    if not note.repeat:
        _time_attempt(endpoint, row, view, note.sent + note.received)
    if not endpoint.slot.count and note.scope != GROUP:
        peer.new_ports += 1
        add(address(port.peers), 1)
        add(address(past.dead) if view.failed else address(past.friends), 1)
        if view.failed:
            add(address(port.dead), 1)
    if not port.slot.count:
        add(address(past.ports), 1)
    if note.scope == INTERNET and endpoint.slot.answers and (note.answered or endpoint.failures < OUTAGE_FAILURES):
        past.outage = faded(past.outage, 1 - SMOOTHING) + SMOOTHING * view.failed
    if note.scope == INTERNET and note.answered:
        past.last_answer = note.known

    endpoint.minute = faded(endpoint.minute, left.minute) + fresh
    endpoint.quarter = faded(endpoint.quarter, left.quarter) + fresh
    endpoint.sent = faded(endpoint.sent, left.quarter) + note.fresh_bytes
    endpoint.failures = 0 if note.answered else endpoint.failures + fresh * view.failed
    _count(address(endpoint.slot), note)
    _count(address(peer.slot), note)
    _count(address(port.slot), note)
    _count(view.shape, note)
    add(address(port.rows), fresh)
    add(address(past.rows), fresh)
    add(address(past.failures), fresh * view.failed)
    add(address(past.sent), note.fresh_bytes)
    past.lookups += fresh * (note.port == 53 or note.port == 853)
    past.broadcasts += fresh * (note.scope == GROUP)


@cython.cfunc
@cython.exceptval(check=False)
def expect_outbound(tables: pointer[Tables], row: pointer[Row], note: pointer[Note]) -> cython.void:
    """Start fetching a coming row's entries. With hundreds of devices, waiting for memory is most of the work."""
    port_key, peer_key = mix(row.proto, note.port), mix(row.resp_hi, row.resp_lo)
    endpoint_key = mix(port_key, cast(uint32_t, peer_key))
    prefetch(tables.pasts + note.orig.slot, 192)
    prefetch(_set(tables.ports, sizeof(Port), PORTS, port_key, note), 2 * sizeof(Port))
    prefetch(_set(tables.shapes, sizeof(Slot), SHAPES, _shape_key(port_key, note), note), WAYS * sizeof(Slot))
    prefetch(_set(tables.peers, sizeof(Peer), PEERS, peer_key, note), WAYS * sizeof(Peer))
    prefetch(_set(tables.endpoints, sizeof(Endpoint), ENDPOINTS, endpoint_key, note), WAYS * sizeof(Endpoint))
