# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""The log's clock, which one absurd time cannot move and a lasting jump can.

Zeek writes a row when its connection ends, so the clock follows the latest end that it has seen.
History runs on a time of its own, which takes the same steps forward and none back.
"""

import cython
from cython import double, pointer
from cython.cimports.chameleon_sensor.history.clock import Time
from cython.cimports.chameleon_sensor.history.note import Note
from cython.cimports.chameleon_sensor.read.row import RowView
from cython.cimports.libc.math import fabs, rint

from chameleon_sensor.history.table import Table

STEP = cython.declare(double, 900)  # a larger step forward waits for the next row to confirm it
LONGEST_GAP = cython.declare(double, 2 * 86400)  # history counts no more of a jump than this
LONGEST_CONNECTION = cython.declare(double, 400 * 86400)
LAST_DATE = cython.declare(double, 253402300799)  # the end of the year 9999
SET_BACK_AFTER = cython.declare(cython.uint, 12)  # rows


@cython.cfunc
def _advance(time: pointer[Time], end: double) -> cython.void:
    if time.ahead and end > time.wall + STEP:
        confirmed = min(time.ahead, end)
        time.elapsed += min(confirmed - time.wall, LONGEST_GAP) - time.credit
        time.wall = confirmed
    time.ahead = 0
    if end > time.wall + STEP and time.former and fabs(end - time.former - time.elapsed) <= STEP:
        time.wall = time.former + time.elapsed  # those rows were only late: no time has passed
    step = end - time.wall
    time.behind = time.behind + 1 if step < -STEP else 0
    if step > STEP:
        time.ahead = end
        time.credit = STEP
        time.elapsed += STEP
    elif step > 0:
        time.wall = end
        time.elapsed += step
    elif time.behind >= SET_BACK_AFTER:
        time.former = time.wall - time.elapsed
        time.wall = end
        time.behind = 0


@cython.final
@cython.cclass
class Clock:
    tables = cython.declare(dict, visibility="readonly")
    time: pointer[Time]

    def __init__(self) -> None:
        table = Table(1, cython.sizeof(Time))
        self.tables = {"clock": table}
        self.time = cython.cast(pointer[Time], cython.cast(cython.size_t, table.address))

    @property
    def wall(self) -> float:
        return float(self.time.wall)

    @property
    def now(self) -> int:
        return int(self.time.stamp)

    def run(self, rows: RowView, notes_at: cython.size_t) -> None:
        notes = cython.cast(pointer[Note], notes_at)
        time = self.time
        for i in range(rows.shape[0]):
            note = cython.address(notes[i])
            duration = rows[i].duration if rows[i].duration <= LONGEST_CONNECTION else 0
            note.duration = rint(duration * 1000) / 1000  # TSV and JSON can differ in the last microsecond
            note.end = min(rows[i].ts + duration, LAST_DATE)
            if time.stamp:
                _advance(time, note.end)
            else:
                time.wall = note.end
            time.stamp = note.now = 1 + cython.cast(cython.uint, time.elapsed)
            note.wall = time.wall
