# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""What a device's history learns from a connection that the device opened."""

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.history.note import GROUP, ICMP, INTERNET, TCP, UDP, Note, mix
from cython.cimports.chameleon_sensor.history.past import (
    ENDPOINTS,
    HOUR,
    MINUTE,
    NETWORKS,
    OPEN,
    PEERS,
    PORTS,
    QUARTER,
    RUNGS,
    SHAPES,
    SOURCES,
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
    doublings,
    fade,
    faded,
    prefetch,
    ways_of,
)
from cython.cimports.chameleon_sensor.history.slots import entry
from cython.cimports.chameleon_sensor.read.row import Row
from cython.cimports.libc.math import fabsf, log2f
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t

SMOOTHING = cython.declare(cython.float, 0.25)
# No more of one endpoint's failures count towards an outage, or an attack could hide behind its own.
OUTAGE_FAILURES = cython.declare(cython.float, 2)
RETRY_SECONDS = cython.declare(cython.float, 70)  # the longest pause between two SYNs of one attempt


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
    known = cast(pointer[Open], entry(tables, tables.opens, sizeof(Open), OPEN, key, note, address(left)))
    note.repeat, note.fresh_bytes = known.slot.count > 0, max(note.sent - known.sent, 0)
    known.slot.count = known.slot.answers = 1
    known.sent, past.has_open = note.sent, True


@cython.cfunc
@cython.exceptval(check=False)
def _peer(tables: pointer[Tables], row: pointer[Row], note: pointer[Note]) -> pointer[Peer]:
    """A peer is its name where it has one, so a known name at a new address is no new peer."""
    left = cython.declare(Counts)
    key = mix(row.resp_hi, row.resp_lo)
    peer: pointer[Peer] = cast(
        pointer[Peer], entry(tables, tables.peers, sizeof(Peer), PEERS, key, note, address(left))
    )
    if row.peer_name:
        peer.alias = cast(uint32_t, row.peer_name) | 1
    if peer.alias:
        _count(address(peer.slot), note)
        first = peer.slot.first
        peer = cast(
            pointer[Peer], entry(tables, tables.peers, sizeof(Peer), PEERS, mix(1, peer.alias), note, address(left))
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
        pointer[Port], entry(tables, tables.ports, sizeof(Port), PORTS, key, note, address(left))
    )
    if left.minute < 1:
        fade(address(port.rows), address(left))
        fade(address(port.peers), address(left))
        fade(address(port.dead), address(left))
        port.failures = faded(port.failures, left.quarter)
    view.size_surprise = 0
    if note.answered:
        size = log2f(1 + note.sent)
        if port.slot.answers:
            view.size_surprise = size - port.size
            port.size_drift += SMOOTHING / 2 * (view.size_surprise - port.size_drift)
        port.last_answer = note.known
        port.size += (size - port.size) / (min(port.slot.answers, 500) + 1)
    return port


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _shape_key(port_key: uint64_t, note: pointer[Note]) -> uint64_t:
    sizes = doublings(note.sent) << 24 | doublings(note.received) << 16 | doublings(note.duration) // 3 << 8
    return mix(port_key, sizes | note.handshake << 1 | note.answered)


@cython.cfunc
@cython.exceptval(check=False)
def _shape(tables: pointer[Tables], port_key: uint64_t, note: pointer[Note]) -> pointer[Slot]:
    """A server that has moved is still spoken to in the old way, and another program on the same port is not."""
    left = cython.declare(Counts)
    key = _shape_key(port_key, note)
    shape: pointer[Slot] = cast(
        pointer[Slot], entry(tables, tables.shapes, sizeof(Slot), SHAPES, key, note, address(left))
    )
    return shape


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _climb(ladder: pointer[uint32_t], rung: uint32_t, known: uint32_t) -> uint32_t:
    """For how long the device had been known when it first came within a rung of this one."""
    rung = min(rung, RUNGS - 1)
    lower: cython.int = rung
    while lower >= 0 and not ladder[lower]:
        ladder[lower] = known + 1
        lower -= 1
    return ladder[rung - (rung > 0)] - 1


@cython.cfunc
@cython.exceptval(check=False)
def _kin(tables: pointer[Tables], row: pointer[Row], note: pointer[Note], endpoint: pointer[Endpoint]) -> cython.void:
    """A new endpoint may be kin to old ones: in a network that the device uses, or called from a port that it keeps."""
    left = cython.declare(Counts)
    new: cython.bint = not endpoint.slot.count
    endpoint.visited = note.known
    if new:
        endpoint.network_first = endpoint.source_first = endpoint.slot.first
    if note.scope == INTERNET:
        key = mix(row.resp_hi >> 32, 0 if row.resp_hi else row.resp_lo >> 16)
        network = cast(pointer[Slot], entry(tables, tables.networks, sizeof(Slot), NETWORKS, key, note, address(left)))
        if new:
            endpoint.network_first, endpoint.network_answers = network.first, network.answers
        _count(network, note)
    if row.proto == UDP and (new or row.orig_p == endpoint.source_port):
        key = mix(1, row.orig_p)
        source = cast(pointer[Slot], entry(tables, tables.sources, sizeof(Slot), SOURCES, key, note, address(left)))
        if new:
            endpoint.source_first = source.first
        _count(source, note)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _meet(view: pointer[View], note: pointer[Note], asks: cython.bint) -> cython.void:
    """Count an endpoint that is new."""
    past, port = view.past, view.port
    view.endpoint.lookup_lead = HOUR
    if asks:
        view.peer.new_ports += 1
        add(address(port.peers), 1)
        add(address(past.dead) if view.failed else address(past.friends), 1)
        if view.failed:
            add(address(port.dead), 1)
    if not port.slot.count:
        add(address(past.ports), 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _watch_upkeep(view: pointer[View], note: pointer[Note]) -> cython.void:
    """Lookups and address requests. A lookup may be logged after the first connections that it led to."""
    past, endpoint = view.past, view.endpoint
    if note.port in (53, 853) and not note.repeat:
        add(address(past.lookups), 1)
        past.last_lookup = endpoint.started
    elif note.port == 67 and (note.scope == GROUP or not note.packets):
        past.last_join = note.known
    if past.last_lookup and note.known - endpoint.slot.first < MINUTE:
        lead: cython.float = fabsf(cast(int32_t, endpoint.started - past.last_lookup)) / 1000
        endpoint.lookup_lead = min(endpoint.lookup_lead, lead)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count_call(view: pointer[View], note: pointer[Note], left: pointer[Counts]) -> cython.void:
    endpoint, port = view.endpoint, view.port
    fresh: cython.float = not note.repeat
    if endpoint.slot.count:
        flipped: cython.bint = endpoint.failures > 0 if note.answered else view.failed and not endpoint.failures
        endpoint.flips = faded(endpoint.flips, left.hours) + flipped
        endpoint.alongside += fresh * (port.last_first < endpoint.slot.first)
    port.last_first = endpoint.slot.first
    packet_size: cython.float = note.sent / max(note.packets, 1)
    endpoint.packet_size += (packet_size - endpoint.packet_size) / min(endpoint.slot.count + 1, 8)
    endpoint.attempts = faded(endpoint.attempts, left.hours) + 1 - left.minute
    endpoint.minute = faded(endpoint.minute, left.minute) + fresh
    endpoint.quarter = faded(endpoint.quarter, left.quarter) + fresh
    endpoint.sent = faded(endpoint.sent, left.quarter) + note.fresh_bytes
    endpoint.failures = 0 if note.answered else endpoint.failures + fresh * view.failed
    port.failures += fresh * view.failed
    view.pace_first = _climb(port.paces, doublings(endpoint.quarter), note.known)
    view.storm_first = _climb(port.storms, doublings(port.failures), note.known)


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
        pointer[Endpoint], entry(tables, tables.endpoints, sizeof(Endpoint), ENDPOINTS, key, note, address(left))
    )
    view.endpoint = endpoint

    # A stray packet of a connection that has ended, a broadcast, and ICMP other than a request expect no answer.
    asks: cython.bint = note.scope != GROUP and (row.proto != ICMP or note.port in (8, 13, 15, 17, 128))
    view.failed = not note.answered and asks and (note.handshake or not endpoint.slot.answers)
    view.retry = False
    if not endpoint.slot.count:
        _meet(view, note, asks)
    if not endpoint.slot.count or note.known - endpoint.visited > QUARTER:
        _kin(tables, row, note, endpoint)
    if not note.repeat:
        _time_attempt(endpoint, row, view, note.sent + note.received)
    _watch_upkeep(view, note)
    if note.scope == INTERNET and endpoint.slot.answers and (note.answered or endpoint.failures < OUTAGE_FAILURES):
        past.outage = faded(past.outage, 1 - SMOOTHING) + SMOOTHING * view.failed
    if note.scope == INTERNET and note.answered:
        past.last_answer = note.known

    _count_call(view, note, address(left))
    _count(address(endpoint.slot), note)
    _count(address(peer.slot), note)
    _count(address(port.slot), note)
    _count(view.shape, note)
    fresh: cython.float = not note.repeat
    add(address(port.rows), fresh)
    add(address(past.rows), fresh)
    add(address(past.failures), fresh * view.failed)
    add(address(past.sent), note.fresh_bytes)


@cython.cfunc
@cython.exceptval(check=False)
def expect_outbound(tables: pointer[Tables], row: pointer[Row], note: pointer[Note]) -> cython.void:
    """Start fetching a coming row's entries. With hundreds of devices, waiting for memory is most of the work."""
    port_key, peer_key = mix(row.proto, note.port), mix(row.resp_hi, row.resp_lo)
    endpoint_key = mix(port_key, cast(uint32_t, peer_key))
    prefetch(tables.pasts + note.orig.slot, 256)
    prefetch(ways_of(tables.ports, sizeof(Port), PORTS, port_key, note), 2 * sizeof(Port))
    prefetch(ways_of(tables.shapes, sizeof(Slot), SHAPES, _shape_key(port_key, note), note), WAYS * sizeof(Slot))
    prefetch(ways_of(tables.peers, sizeof(Peer), PEERS, peer_key, note), WAYS * sizeof(Peer))
    prefetch(ways_of(tables.endpoints, sizeof(Endpoint), ENDPOINTS, endpoint_key, note), WAYS * sizeof(Endpoint))
