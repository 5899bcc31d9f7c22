# cython: boundscheck=False, wraparound=False, cdivision=True
"""The lines of `scan --scores`. Each `put` writes a cell and one byte more, which `ended` sets."""

import cython
from cython.cimports.chameleon_sensor.read.render import put_address, put_seconds
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.chameleon_sensor.score.sheet import EndView, ScoreView
from cython.cimports.libc.math import isnan

HEADER = b"uid,device,anomaly,malicious\n"
MAX_LINE_BYTES = 256  # every cell at its longest comes to under 200


@cython.cfunc
@cython.exceptval(check=False)
def put_uid(out: cython.p_char, uid: cython.p_const_char, room: cython.int) -> cython.p_char:
    """It stays text in a spreadsheet, whatever the log had there."""
    size: cython.int = 0
    quoted: cython.int = 0
    at: cython.int
    while size < room and uid[size]:
        quoted |= uid[size] in b',;"'
        size += 1
    out[0] = ord('"')
    out += quoted
    out[0] = ord("'")
    out += uid[0] in b"=+-@ "
    for at in range(size):
        out[0] = out[1] = uid[at] if ord(" ") <= uid[at] <= ord("~") else ord("?")
        out += 1 + (uid[at] == ord('"'))
    out[0] = ord('"')
    return out + quoted + 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def put_score(out: cython.p_char, score: cython.double) -> cython.p_char:
    out[0] = ord("-")
    return out + 1 if isnan(score) else put_seconds(out + (score < 0), abs(score))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def ended(out: cython.p_char, mark: cython.char) -> cython.p_char:
    (out - 1)[0] = mark
    return out


def lines(rows: RowView, ends: EndView, anomaly: ScoreView, malicious: ScoreView) -> bytes:
    """One line a row. Its end is 1 if the device is the originator, 2 if the responder, and 0 if there is none."""
    if not rows.shape[0] == ends.shape[0] == anomaly.shape[0] == malicious.shape[0]:
        raise ValueError("every row needs one end and two scores")
    text = bytearray(rows.shape[0] * MAX_LINE_BYTES)
    start: cython.p_char = text
    out: cython.p_char = start
    at: cython.Py_ssize_t
    for at in range(rows.shape[0]):
        row: cython.pointer[Row] = cython.address(rows[at])
        out = ended(put_uid(out, row.uid, cython.sizeof(row.uid)), ord(","))
        if ends[at] == 0:
            out = ended(ended(ended(out + 1, ord(",")) + 1, ord(",")) + 1, ord("\n"))
            continue
        if ends[at] == 1:
            out = ended(put_address(out, row.orig_hi, row.orig_lo), ord(","))
        else:
            out = ended(put_address(out, row.resp_hi, row.resp_lo), ord(","))
        out = ended(put_score(out, anomaly[at]), ord(","))
        out = ended(put_score(out, malicious[at]), ord("\n"))
    written: bytes = start[: out - start]
    return written
