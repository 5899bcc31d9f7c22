# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""What one scored connection weighs as evidence, and what kind of behaviour it shows."""

from typing import Any

import cython
import numpy as np
from cython import pointer
from cython.cimports.chameleon_sensor.features.derive import Features
from cython.cimports.chameleon_sensor.incidents.case import (
    ANOMALY,
    BRUTE_FORCE,
    CONTROL,
    EXFILTRATION,
    FLOOD,
    SCAN,
    SUSPECT,
    TARGET,
    Clue,
)
from cython.cimports.chameleon_sensor.incidents.clue import Scale
from cython.cimports.chameleon_sensor.score.gather import Source
from cython.cimports.libc.math import INFINITY, logf

SURE = cython.declare(cython.float, 0.998)  # no score counts for more than this one
ODDS_PER_POINT = cython.declare(cython.float, 3)  # in natural logarithms
REPEATS = cython.declare(cython.float, 4)  # the same doubt many times over is no more than this many clues
CONVINCING = cython.declare(cython.float, 0.5)  # the weight from which a clue is no doubt
MOST_OF_AN_ALERT = cython.declare(cython.float, 0.4)  # that an ordinary row can be, so it takes three
BROWSING = cython.declare(cython.float, 0.3)  # what such a row counts for
ANOMALY_POINTS = cython.declare(cython.float, 0.1)
REJOINING = cython.declare(cython.float, 60)  # seconds, in which much that a device does is unusual
FAST = cython.declare(cython.float, 60)  # connections in a minute, or packets in a second
SCATTERED = cython.declare(cython.float, 300)  # new endpoints that did not answer, in a minute
STRAYS = cython.declare(cython.float, 5)  # in a quarter of an hour
STRAY_SHARE = cython.declare(cython.float, 0.02)  # of a port's answered connections, since a tap misses some starts
HUGE_PACKETS = cython.declare(cython.float, 10_000)
HUGE_BYTES = cython.declare(cython.float, 20e6)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _odds(probability: cython.float) -> cython.float:
    return float(logf(probability / (1 - probability)))


@cython.cfunc
@cython.exceptval(check=False)
def _out_of_character(f: pointer[Features]) -> cython.bint:
    """Unusual is evidence only of a quiet device with a day's past, that speaks to a new endpoint in a new way."""
    quiet: cython.bint = f.friends_usual < 6 and f.known_seconds > 86400
    steady: cython.bint = f.outage < 0.3 and f.since_join > REJOINING
    return bool(quiet and steady and f.endpoint_lateness > 0.5 and f.shape_lateness > 0.5 and not f.broadcast)


@cython.cfunc
@cython.exceptval(check=False)
def _is_browsing(f: pointer[Features]) -> cython.bint:
    """One of the first connections to a web server, amid many new ones that answer. A page opens several at once."""
    return bool(
        f.web_port and not f.failed and f.endpoint_count < 7 and f.friends_quarter > 12 and f.port_dead_share < 0.2
    )


@cython.cfunc
@cython.exceptval(check=False)
def _is_excused(clue: pointer[Clue]) -> cython.bint:
    """It says nothing to fail while everyone does, short of a fast scan or a flood, or to send the odd late packet."""
    f = clue.features
    strays: cython.float = min(STRAYS + STRAY_SHARE * f.port_count * f.port_answered_share, FAST)
    if f.no_handshake and f.failed and f.port_failures < strays and f.peer_new_ports < STRAYS and f.packet_rate < FAST:
        return True
    return bool(clue.note.uplink_down and f.dead_minute < FAST and clue.note.packets < HUGE_PACKETS)


@cython.cfunc
@cython.exceptval(check=False)
def _name_kind(clue: pointer[Clue]) -> cython.void:
    f = clue.features
    one_sided: cython.bint = f.sent_share > 0.8
    fresh_endpoint: cython.bint = f.endpoint_count < 6
    across_ports: cython.bint = f.peer_new_ports > 4 and fresh_endpoint
    across_peers: cython.bint = fresh_endpoint and (
        (f.failed and f.port_dead_hours > 1.5) or (f.port_peers_minute > 10 and not f.web_port)
    )
    # Many web servers that answer are what browsing looks like, so each of those stays a behaviour of its own.
    many_logins: cython.bint = f.port_peers_hours > 8 and not f.web_port
    # So many dead ends that no one peer or port holds a tenth of them, as in a flood that is spread over a network.
    scattered: cython.bint = f.dead_minute > max(SCATTERED, 10 * f.peer_minute, 10 * f.port_peers_minute)
    clue.many_peers = clue.many_ports = False
    if scattered and f.failed and fresh_endpoint:
        clue.kind, clue.many_peers, clue.many_ports = FLOOD if f.udp and f.packet_size > 200 else SCAN, True, True
    elif f.packet_rate > 200 and clue.note.packets > 500 and (f.sent_share > 0.99 or f.packet_size < 200) and one_sided:
        clue.kind, clue.many_ports = FLOOD, across_ports
    elif across_ports and not f.tcp and f.packet_size > 200 and f.peer_minute > 20:
        clue.kind, clue.many_ports = FLOOD, True
    elif across_ports or (across_peers and (f.failed or not f.login_port or f.received_bytes < 600)):
        clue.kind, clue.many_ports, clue.many_peers = SCAN, across_ports, across_peers or not across_ports
    elif f.upkeep_port and not f.failed and (f.packet_size > 100 or f.endpoint_minute > 10):
        clue.kind = EXFILTRATION  # a tunnel
    elif one_sided and not f.failed and (f.sent_bytes > 100e3 or f.endpoint_sent > 1e6):
        clue.kind = EXFILTRATION
    elif f.endpoint_minute > 100 and (f.failed or f.no_handshake or f.web_port or not f.tcp):
        clue.kind = FLOOD
    elif f.tcp and not f.failed and (f.login_port or f.endpoint_minute > 35 or many_logins):
        clue.kind, clue.many_peers = BRUTE_FORCE, f.port_peers_hours > 3 and not f.web_port
    else:
        clue.kind = CONTROL


@cython.cfunc
@cython.exceptval(check=False)
def suspect(clue: pointer[Clue], scale: pointer[Scale], malicious: cython.float, anomaly: cython.float) -> cython.bint:
    """Fill in the clue against the originator, if the scores give one."""
    points: cython.float = 0
    if malicious > scale.malicious:
        points = max(_odds(min(malicious, SURE)) - _odds(scale.malicious), 0) / ODDS_PER_POINT
    unusual: cython.bint = anomaly > scale.anomaly and points < ANOMALY_POINTS and _out_of_character(clue.features)
    if not points and not unusual:
        return False
    row, note = clue.row, clue.note
    _name_kind(clue)
    if _is_excused(clue):
        return False
    clue.whole = False
    if _is_browsing(clue.features):
        points *= BROWSING
    if unusual:
        points = ANOMALY_POINTS
        if not clue.many_peers and not clue.many_ports:
            clue.kind = ANOMALY
    elif (clue.kind == FLOOD and note.packets > HUGE_PACKETS) or note.fresh_bytes > HUGE_BYTES:
        clue.whole = True  # a flood or an upload may be a single row
    clue.role, clue.weight, clue.mac = SUSPECT, points / scale.alert, note.orig.mac
    clue.most = MOST_OF_AN_ALERT
    clue.ceiling = INFINITY if unusual or clue.weight >= CONVINCING else REPEATS * clue.weight
    clue.high, clue.low, clue.peer_high, clue.peer_low = row.orig_hi, row.orig_lo, row.resp_hi, row.resp_lo
    return True


@cython.cfunc
@cython.exceptval(check=False)
def target(clue: pointer[Clue]) -> cython.void:
    """Fill in the clue that the responder is being flooded."""
    row = clue.row
    clue.role, clue.kind, clue.mac = TARGET, FLOOD, clue.note.resp.mac
    clue.weight = 1 if clue.note.packets > HUGE_PACKETS else 0.05
    clue.many_peers = clue.many_ports = clue.whole = True
    clue.most = clue.ceiling = INFINITY
    clue.high, clue.low, clue.peer_high, clue.peer_low = row.resp_hi, row.resp_lo, row.orig_hi, row.orig_lo


def out_of_character(features: Source) -> Any:
    """For each row of features, whether being unusual would make it evidence."""
    flags = bytearray(features.shape[0])
    for i in range(features.shape[0]):
        flags[i] = _out_of_character(cython.cast(pointer[Features], cython.address(features[i, 0])))
    return np.frombuffer(flags, bool)
