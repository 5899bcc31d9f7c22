# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""What passed between the two ends of a connection, from counts that may be missing or absurd."""

import cython
from cython import double, pointer
from cython.cimports.chameleon_sensor.history.note import ICMP, TCP, TRACEROUTE, UDP, Note
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.libc.string import memchr

from chameleon_sensor.read.block import State

FASTEST_BYTES = cython.declare(double, 1.25e9)  # a second, on a 10 Gbit/s link
FASTEST_PACKETS = cython.declare(double, 1.5e7)
LARGEST_PACKET = cython.declare(double, 65535)
HEADER_BYTES = cython.declare(double, 40)

REFUSED = cython.declare(cython.uint, sum(1 << state for state in (State.REJ, State.RSTRH)))
ESTABLISHED = cython.declare(
    cython.uint, sum(1 << state for state in (State.S1, State.S2, State.S3, State.SF, State.RSTO, State.RSTR))
)
ATTEMPTED = cython.declare(cython.uint, sum(1 << state for state in (State.S0, State.REJ, State.RSTOS0)))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _volume(ip_bytes: double, payload: double, packets: double, seconds: double) -> double:
    """Bytes on the wire, by the first count that a real link could have carried."""
    possible = FASTEST_BYTES * seconds
    if packets:
        possible = min(possible, packets * LARGEST_PACKET)
    estimate: double = packets * HEADER_BYTES + (payload if payload <= possible else 0)
    return ip_bytes if 0 < ip_bytes <= possible else estimate


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _saw(row: pointer[Row], letter: cython.char) -> cython.bint:
    return bool(memchr(row.history, letter, cython.sizeof(row.history)) != cython.NULL)


def note_exchanges(rows: RowView, notes_at: cython.size_t) -> None:
    notes = cython.cast(pointer[Note], notes_at)
    for i in range(rows.shape[0]):
        row, note = cython.address(rows[i]), cython.address(notes[i])
        seconds: double = note.duration + 1
        packets: double = row.orig_pkts if row.orig_pkts <= FASTEST_PACKETS * seconds else 0
        replies: double = row.resp_pkts if row.resp_pkts <= FASTEST_PACKETS * seconds else 0
        note.packets = packets
        note.sent = _volume(row.orig_ip_bytes, row.orig_bytes, packets, seconds)
        note.received = _volume(row.resp_ip_bytes, row.resp_bytes, replies, seconds)
        note.port = row.orig_p if row.proto == ICMP else row.resp_p
        if row.proto == UDP and TRACEROUTE <= note.port < TRACEROUTE + 100:
            note.port = TRACEROUTE  # it takes the next port for each probe, and is one use of the network, not a scan
        state: cython.uint = 1 << row.state
        note.answered = not state & REFUSED and (note.received > 0 or state & ESTABLISHED != 0)
        note.handshake = True
        note.two_way = note.answered
        if row.proto == TCP and row.history[0]:
            note.handshake = _saw(row, ord("S"))
            note.two_way = note.answered and (_saw(row, ord("A")) or _saw(row, ord("D")))
        elif row.proto == TCP:
            note.handshake = state & (ATTEMPTED | ESTABLISHED) != 0
