# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""The one feature function, for training and serving: history advances by a row, and its features are read off."""

from typing import Any

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.features.derive import Features
from cython.cimports.chameleon_sensor.history.memory import Memory
from cython.cimports.chameleon_sensor.history.note import GROUP, ICMP, LAN, NOBODY, TCP, UDP, Note, is_upkeep
from cython.cimports.chameleon_sensor.history.outbound import expect_outbound
from cython.cimports.chameleon_sensor.history.past import HOURS, MINUTE, Counts, View, usual_per_hour
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.string import memset

WEEK = cython.declare(uint32_t, 7 * 86400)
LATELY = cython.declare(uint32_t, 3600)
FIRST_MINUTES = cython.declare(uint32_t, 600)
AHEAD = cython.declare(cython.int, 3)  # rows
NOTE_BYTES = sizeof(Note)


@cython.cfunc
@cython.exceptval(check=False)
def _describe_connection(f: pointer[Features], row: pointer[Row], note: pointer[Note]) -> cython.void:
    f.inbound = note.orig.slot == NOBODY
    f.tcp, f.udp, f.icmp = row.proto == TCP, row.proto == UDP, row.proto == ICMP
    f.lan_peer = note.scope == LAN and note.orig.slot != NOBODY
    f.broadcast = note.scope == GROUP
    f.failed = not note.answered
    f.no_handshake = not note.handshake
    f.still_open = row.interim
    port: cython.int = note.port if row.proto != ICMP else 0
    f.web_port = port in (80, 443, 8080, 8443)
    f.upkeep_port = is_upkeep(port)
    f.login_port = port in (21, 22, 23, 135, 139, 445, 1433, 3306, 3389, 5432, 5900, 6379)
    f.messaging_port = port in (500, 993, 1194, 1883, 3478, 4500, 5222, 5223, 5228, 5349, 5671, 5683, 5684, 8883)
    f.duration, f.sent_bytes, f.received_bytes = note.duration, note.sent, note.received
    f.sent_share = (note.sent + 1) / (note.sent + note.received + 1)
    f.packet_size = note.sent / max(note.packets, 1)
    f.packet_rate = note.packets / (note.duration + 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _burst(counts: pointer[Counts], known: uint32_t, floor: cython.float) -> cython.float:
    return float(counts.quarter / (usual_per_hour(counts, known) / 4 + floor))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _absence(first: uint32_t, known: uint32_t) -> cython.float:
    """For how much of its last week the device did without this. A baseline cannot absorb that as it does a rate."""
    return float(min(known, WEEK) - min(known - first, WEEK))


@cython.cfunc
@cython.exceptval(check=False)
def _describe_history(f: pointer[Features], view: pointer[View], note: pointer[Note]) -> cython.void:
    past, port, peer, endpoint = view.past, view.port, view.peer, view.endpoint
    known: uint32_t = past.known
    f.failed, f.retry = view.failed, view.retry
    f.known_seconds = min(known, WEEK)
    life: cython.float = f.known_seconds + FIRST_MINUTES  # all that appears in a device's first minutes is early

    f.device_usual = note.usual_per_hour
    f.device_burst = past.rows.quarter / (note.usual_per_hour / 4 + 1)
    f.device_failed_share = past.failures.quarter / (past.rows.quarter + 1e-3)
    f.outage, f.lookups_minute = past.outage, past.lookups.minute
    f.since_answer = min(known - past.last_answer, WEEK)
    f.since_outage = min(view.outage_ago, LATELY)
    f.since_join = min(known - past.last_join, LATELY) if past.last_join > FIRST_MINUTES else LATELY
    f.lookups_usual = usual_per_hour(address(past.lookups), known)
    f.inbound_minute = past.inbound.minute
    f.dead_minute, f.dead_hours = past.dead.minute, past.dead.hours
    f.dead_usual = usual_per_hour(address(past.dead), known)
    f.friends_minute = past.friends.minute
    f.friends_quarter = past.friends.quarter
    f.friends_usual = usual_per_hour(address(past.friends), known)
    f.new_ports_quarter = past.ports.quarter
    f.ports_usual = usual_per_hour(address(past.ports), known)
    f.sent_burst = _burst(address(past.sent), known, 10000)

    f.port_absence = _absence(port.slot.first, known)
    f.port_lateness = f.port_absence / life
    f.port_count = port.slot.count
    f.port_answered_share = port.slot.answers / port.slot.count
    f.port_burst = _burst(address(port.rows), known, 1)
    f.port_peers_minute, f.port_peers_hours = port.peers.minute, port.peers.hours
    f.port_peers_usual = usual_per_hour(address(port.peers), known)
    f.port_dead_minute, f.port_dead_quarter, f.port_dead_hours = port.dead.minute, port.dead.quarter, port.dead.hours
    f.port_peers_burst, f.port_dead_burst = _burst(address(port.peers), known, 1), _burst(address(port.dead), known, 1)
    f.port_dead_share = port.dead.hours / (port.peers.hours + 1)
    f.port_since_answer = min(known - port.last_answer, WEEK)
    f.port_failures = port.failures
    f.storm_lateness = _absence(view.storm_first, known) / life
    f.pace_lateness = _absence(view.pace_first, known) / life
    f.size_surprise = abs(view.size_surprise)
    f.size_drift = max(port.size_drift, 0)
    f.shape_lateness = _absence(view.shape.first, known) / life
    f.shape_elsewhere = max(view.shape.count - endpoint.slot.count, 0)

    f.peer_lateness = _absence(peer.slot.first, known) / life
    f.peer_answered_share = peer.slot.answers / peer.slot.count
    f.peer_minute, f.peer_new_ports = peer.minute, peer.new_ports
    f.network_lateness = _absence(endpoint.network_first, known) / life
    f.network_answers = endpoint.network_answers

    f.endpoint_absence = _absence(endpoint.slot.first, known)
    f.endpoint_lateness = f.endpoint_absence / life
    f.endpoint_age = min(known - endpoint.slot.first, WEEK)
    f.endpoint_count = endpoint.slot.count
    f.endpoint_answered_share = endpoint.slot.answers / endpoint.slot.count
    f.endpoint_minute, f.endpoint_quarter = endpoint.minute, endpoint.quarter
    f.endpoint_port_share = endpoint.quarter / (port.rows.quarter + 1e-3)
    f.endpoint_device_share = endpoint.quarter / (past.rows.quarter + 1e-3)
    f.endpoint_failures, f.endpoint_sent = endpoint.failures, endpoint.sent
    f.endpoint_gap, f.endpoint_jitter, f.endpoint_size_change = endpoint.gap, endpoint.jitter, endpoint.size_change
    f.endpoint_packet_size = endpoint.packet_size
    f.endpoint_alongside = endpoint.alongside
    f.source_lateness = _absence(endpoint.source_first, known) / life
    f.endpoint_flips = endpoint.flips
    f.lookup_lead = endpoint.lookup_lead
    f.endpoint_attempts = endpoint.attempts
    f.endpoint_duty = endpoint.attempts / (1 + f.endpoint_age * HOURS / (f.endpoint_age + HOURS) / MINUTE)
    f.endpoint_burst = f.port_burst * f.endpoint_port_share
    rate: cython.float = endpoint.slot.count / (f.endpoint_age + MINUTE)
    f.calls_missed, f.port_calls_missed = rate * f.endpoint_absence, rate * f.port_absence


def derive(
    memory: Memory,
    rows: RowView,
    notes_at: cython.size_t,
    names: object,
    features_at: cython.size_t,
    ends_at: cython.size_t,
) -> None:
    """Fill in each connection's features, and its end: 1 if the originator is a device, 2 if only the responder."""
    notes, features = cast(pointer[Note], notes_at), cast(pointer[Features], features_at)
    ends = cast(cython.p_uchar, ends_at)
    view = cython.declare(View)
    for i in range(rows.shape[0]):
        row, note, f = address(rows[i]), address(notes[i]), address(features[i])
        if i + AHEAD < rows.shape[0] and notes[i + AHEAD].orig.slot != NOBODY:
            expect_outbound(address(memory.at), address(rows[i + AHEAD]), address(notes[i + AHEAD]))
        memory.advance(row, note, address(view), names)
        memset(f, 0, sizeof(Features))
        ends[i] = 1 if view.endpoint else 2 if view.past else 0
        if view.past:
            _describe_connection(f, row, note)
            f.inbound_pressure = view.past.pressure.minute
        if view.endpoint:
            _describe_history(f, address(view), note)


def columns() -> Any:
    """By name, the column that `derive` writes each feature to."""
    features = cython.declare(Features)
    for i in range(sizeof(Features) // sizeof(cython.float)):
        cast(cython.p_float, address(features))[i] = i
    return features
