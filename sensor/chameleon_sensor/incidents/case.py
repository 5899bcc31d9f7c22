# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Keeps the figures that explain an incident, in constant space however many rows it has."""

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.history.note import DOMAIN_BYTES, mix
from cython.cimports.chameleon_sensor.incidents.case import (
    BEHAVIOURS,
    CITED,
    PEER_BITS,
    PORT_BITS,
    STEPS,
    Case,
    Clue,
    Conduct,
)
from cython.cimports.libc.stdint import uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memset, strncpy

from chameleon_sensor.history.text import fit_domain

HIGHEST = cython.declare(cython.float, 10)  # so that the evidence of even a huge scan fades within a day
BESIDE = cython.declare(cython.float, 0.1)  # what the other behaviours count for, beside the strongest
PAUSE = cython.declare(cython.float, 10)  # seconds after the last clue from which a clue counts in full
HASTY = cython.declare(cython.float, 0.1)  # the least that one counts for
LATE = cython.declare(cython.float, 0.25)  # what first appeared later in the device's life than this is called new


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _sketch(words: cython.p_void, bits: cython.int, key: uint64_t) -> cython.void:
    register = cast(pointer[uint8_t], words) + (key >> (64 - bits))
    rank: uint8_t = 1
    while not key & 1 and rank < 40:
        key >>= 1
        rank += 1
    register[0] = max(register[0], rank)


@cython.cfunc
@cython.exceptval(check=False)
def _plot(case: pointer[Case], clue: pointer[Clue]) -> cython.void:
    while (clue.note.now - case.began) // case.step >= STEPS:
        for i in range(STEPS):
            case.timeline[i] = case.timeline[2 * i] + case.timeline[2 * i + 1] if 2 * i < STEPS else 0
        case.step *= 2
    case.timeline[(clue.note.now - case.began) // case.step] += 1


@cython.cfunc
@cython.exceptval(check=False)
def _cite(case: pointer[Case], clue: pointer[Clue]) -> cython.void:
    """Keep the latest connections, beside those that are pinned."""
    while case.pinned >> case.cursor & 1:
        case.cursor = (case.cursor + 1) % CITED
    citation = address(case.citations[case.cursor])
    case.cursor = (case.cursor + 1) % CITED
    case.cited = min(case.cited + 1, CITED)
    citation.ts, citation.high, citation.low = clue.row.ts, clue.peer_high, clue.peer_low
    citation.sent, citation.answered = clue.note.sent, clue.note.answered
    citation.port, citation.proto = clue.note.port, clue.row.proto
    memcpy(citation.uid, clue.row.uid, sizeof(clue.row.uid))


@cython.cfunc
@cython.exceptval(check=False)
def pin(case: pointer[Case]) -> cython.void:
    """Keep for good the connections that have just raised the alert."""
    for ago in range(1, 1 + min(case.cited, CITED // 2)):
        case.pinned |= 1 << (case.cursor + CITED - ago) % CITED


@cython.cfunc
@cython.exceptval(check=False)
def _gain(case: pointer[Case], clue: pointer[Clue]) -> cython.float:
    """What a clue adds. A healthy device has bursts, so an attack must either go on or be large."""
    if clue.whole:
        return float(clue.weight)
    pace: cython.float = min(max((clue.note.now - case.scored) / PAUSE, HASTY), 1) if case.connections else 1
    return float(min(clue.weight * pace, clue.most))


@cython.cfunc
@cython.exceptval(-1, check=True)
def _behave(case: pointer[Case], clue: pointer[Clue], gain: cython.float, names: object) -> cython.int:
    row, note, features = clue.row, clue.note, clue.features
    peer: uint64_t = 0 if clue.many_peers else row.peer_name or mix(clue.peer_high, clue.peer_low)
    key = mix(peer, (0 if clue.many_ports else note.port + 1) << 8 | row.proto << 4 | clue.kind)
    conduct = address(case.conducts[0])
    for i in range(BEHAVIOURS):
        if case.conducts[i].key == key:
            conduct = address(case.conducts[i])
            break
        if case.conducts[i].level < conduct.level:
            conduct = address(case.conducts[i])
    else:
        memset(conduct, 0, sizeof(Conduct))
        conduct.key, conduct.kind, conduct.proto = key, clue.kind, row.proto
        conduct.first_seen, conduct.known = row.ts, note.known
        conduct.many_peers, conduct.many_ports = clue.many_peers, clue.many_ports
        conduct.new_port, conduct.new_peer = features.port_lateness > LATE, features.peer_lateness > LATE
        if row.peer_name and not clue.many_peers:
            name = fit_domain(cast(dict, names).get(row.peer_name, ""), DOMAIN_BYTES)
            strncpy(conduct.name, name, DOMAIN_BYTES - 1)
    conduct.high, conduct.low, conduct.port = clue.peer_high, clue.peer_low, note.port
    conduct.first_seen, conduct.last_seen = min(conduct.first_seen, row.ts), max(conduct.last_seen, note.end)
    conduct.gap = features.endpoint_gap
    conduct.weight += clue.weight
    conduct.level = max(conduct.level, min(conduct.level + gain, clue.ceiling, HIGHEST))
    conduct.sent += note.fresh_bytes
    if not note.repeat or not conduct.connections:
        conduct.connections += 1
        conduct.unanswered += not note.answered
        conduct.packets += note.packets
    return 0


@cython.cfunc
@cython.exceptval(-1, check=True)
def record(case: pointer[Case], clue: pointer[Clue], names: object) -> cython.int:
    note = clue.note
    gain = _gain(case, clue)
    if not note.repeat or not case.connections:
        case.connections += 1
        case.unanswered += not note.answered
        _plot(case, clue)
    case.sent += note.fresh_bytes
    case.first_seen = min(case.first_seen, clue.row.ts)
    case.last_seen = max(case.last_seen, note.end)
    case.kinds[clue.kind] += clue.weight
    if clue.weight > case.strongest:
        case.strongest, case.features = clue.weight, clue.features[0]
    _sketch(case.peers, PEER_BITS, mix(1, mix(clue.peer_high, clue.peer_low)))
    _sketch(case.ports, PORT_BITS, mix(1, mix(clue.row.proto, note.port)))
    _cite(case, clue)
    return _behave(case, clue, gain, names)


@cython.cfunc
@cython.exceptval(check=False)
def rescore(case: pointer[Case], left: cython.float) -> cython.float:
    """Fade the evidence, and return the score. An attack keeps at one thing, while stray clues are scattered."""
    strongest: cython.float = 0
    total: cython.float = 0
    for i in range(BEHAVIOURS):
        case.conducts[i].level *= left
        strongest = max(strongest, case.conducts[i].level)
        total += case.conducts[i].level
    score: cython.float = strongest + BESIDE * (total - strongest)
    return score
