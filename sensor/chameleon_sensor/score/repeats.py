# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Spares the classifier most of a long run of like connections, such as a scan's or those to a dead server.

The screen scores every connection. Of those that it cannot clear, the classifier sees all that are part of no run,
and of a run the first, the third, the sixth and so on, until it sees one in 32. The others take the run's last score.
No score of the classifier's decides whose turn it is, so it does not matter how a log is cut.
"""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.features.derive import Features
from cython.cimports.chameleon_sensor.history.note import Note, mix
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.chameleon_sensor.score.gather import Source
from cython.cimports.chameleon_sensor.score.repeats import RUNS, Numbers, Run, Values
from cython.cimports.libc.stdint import uint32_t, uint64_t

from chameleon_sensor.history.table import Table

MANY = cython.declare(cython.float, 30)  # connections or new endpoints, from which a behaviour is a run
LONGEST_WAIT = cython.declare(cython.int, 31)


@cython.cfunc
@cython.exceptval(check=False)
def _behaviour(row: pointer[Row], note: pointer[Note], f: pointer[Features]) -> uint64_t:
    """What a device repeats: an endpoint, a peer on many ports, a port on many peers, or being called. 0 if nothing."""
    if f.inbound:
        return mix(note.resp.serial, 0) if f.inbound_minute > MANY else 0
    peer, port = mix(row.resp_hi, row.resp_lo), mix(row.proto, note.port)
    if f.endpoint_count > MANY:
        return mix(note.orig.serial, mix(peer, port))
    if f.peer_new_ports > MANY:
        return mix(note.orig.serial, peer)
    # A new web server amid browsing is no repeat of the others.
    peers: cython.float = f.port_dead_hours * f.failed if f.web_port else f.port_peers_hours
    return mix(note.orig.serial, port) if peers > MANY else 0


@cython.cfunc
@cython.exceptval(check=False)
def _takes_turn(run: pointer[Run], key: uint32_t, now: uint32_t) -> cython.bint:
    run.stamp = now
    if run.key != key:
        run.key, run.turns, run.wait = key, 0, 0
    if run.wait:
        run.wait -= 1
        return False
    run.turns = run.wait = min(run.turns + 1, LONGEST_WAIT)
    return True


@cython.final
@cython.cclass
class Repeats:
    tables = cython.declare(dict, visibility="readonly")
    runs: pointer[Run]

    def __init__(self) -> None:
        table = Table(RUNS, sizeof(Run))
        self.tables = {"runs": table}
        self.runs = cast(pointer[Run], cast(cython.size_t, table.address))

    def refine(
        self, extracted: Any, scores: Values, low: cython.float, classifier: Callable[[Any], Any], model: uint64_t
    ) -> None:
        """Replace each of the screen's scores above `low` by the classifier's. A run ends when `model` changes."""
        rows: RowView = extracted.rows
        features: Source = extracted.features
        notes = cast(pointer[Note], cast(cython.size_t, extracted.notes.ctypes.data))
        places: Numbers = np.full(rows.shape[0], -1, np.int32)  # of each row's run
        due: Numbers = np.empty(rows.shape[0], np.int32)
        count: cython.Py_ssize_t = 0
        for i in range(rows.shape[0]):
            if scores[i] <= low:
                continue
            key = _behaviour(address(rows[i]), address(notes[i]), cast(pointer[Features], address(features[i, 0])))
            if key:
                key = mix(mix(model, key), cast(uint32_t, scores[i] * 1e6))
                places[i] = (key >> 32) % RUNS
                if not _takes_turn(address(self.runs[places[i]]), cast(uint32_t, key), notes[i].now):
                    continue
            due[count] = i
            count += 1

        exact: Values = classifier(extracted.features.take(np.asarray(due)[:count], axis=0))
        taken: cython.Py_ssize_t = 0
        for i in range(rows.shape[0]):
            if taken < count and due[taken] == i:
                scores[i] = exact[taken]
                taken += 1
                if places[i] >= 0:
                    self.runs[places[i]].score = scores[i]
            elif places[i] >= 0:
                scores[i] = self.runs[places[i]].score
