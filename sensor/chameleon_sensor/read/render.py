# cython: boundscheck=False, wraparound=False, cdivision=True
"""Rows to lines of Zeek's TSV. Each `put` writes one cell and its tab at `out`, and returns the place after them."""

import cython
from cython.cimports.chameleon_sensor.read.cell import AF_INET6, inet_ntop
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.libc.math import floor, rint
from cython.cimports.libc.stdint import UINT64_MAX, uint64_t
from cython.cimports.libc.string import memcpy, strlen

from chameleon_sensor.read.block import Label, Proto, State
from chameleon_sensor.read.names import MAX_NAME_BYTES, escape

MAX_ROW_BYTES = 1024  # without names; every cell at its longest comes to under 800
HEX = cython.declare(cython.p_const_char, b"0123456789abcdef")


def spellings(words: list[str]) -> list[bytes]:
    """A word for every value of a byte, so that no row can index outside it."""
    return [word.encode() for word in words + words[:1] * (256 - len(words))]


PROTOS = cython.declare(list, spellings(["unknown_transport", *(proto.name.lower() for proto in Proto if proto)]))
STATES = cython.declare(list, spellings(["-", *(state.name for state in State if state)]))
LABELS = cython.declare(list, spellings(["-", *(label.name.title() for label in Label if label)]))
MARKS = cython.declare(list, spellings(["-", "F", "T"]))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def put(out: cython.p_char, text: bytes) -> cython.p_char:
    memcpy(out, cython.cast(cython.p_char, text), len(text))
    out[len(text)] = ord("\t")
    return out + len(text) + 1


@cython.cfunc
@cython.exceptval(check=False)
def put_digits(out: cython.p_char, number: uint64_t, least: cython.int, after: cython.char) -> cython.p_char:
    digits = cython.declare("char[20]")
    count: cython.int = 0
    while number or count < least:
        digits[count] = ord("0") + number % 10
        number //= 10
        count += 1
    while count:
        count -= 1
        out[0] = digits[count]
        out += 1
    out[0] = after
    return out + 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def whole(value: cython.double) -> uint64_t:
    return UINT64_MAX if value >= 2.0**64 else cython.cast(uint64_t, rint(value)) if value > 0 else 0


@cython.cfunc
@cython.exceptval(check=False)
def put_count(out: cython.p_char, value: cython.double) -> cython.p_char:
    return put_digits(out, whole(value), 1, ord("\t"))


@cython.cfunc
@cython.exceptval(check=False)
def put_seconds(out: cython.p_char, value: cython.double) -> cython.p_char:
    micros: uint64_t = whole((value - floor(value)) * 1e6) if value > 0 else 0
    out = put_digits(out, whole(floor(value)) + micros // 1_000_000, 1, ord("."))
    return put_digits(out, micros % 1_000_000, 6, ord("\t"))


@cython.cfunc
@cython.exceptval(check=False)
def put_address(out: cython.p_char, high: uint64_t, low: uint64_t) -> cython.p_char:
    packed = cython.declare("unsigned char[16]")
    at: cython.int
    if high == 0 and low >> 32 == 0xFFFF:
        for at in range(4):
            out = put_digits(out, low >> (24 - 8 * at) & 255, 1, ord(".") if at < 3 else ord("\t"))
        return out
    for at in range(8):
        packed[at] = high >> (56 - 8 * at) & 255
        packed[8 + at] = low >> (56 - 8 * at) & 255
    inet_ntop(AF_INET6, packed, out, 46)
    return put(out + strlen(out), b"")


@cython.cfunc
@cython.exceptval(check=False)
def put_mac(out: cython.p_char, mac: uint64_t) -> cython.p_char:
    at: cython.int
    if not mac:
        return put(out, b"-")
    for at in range(6):
        out[3 * at] = HEX[mac >> (44 - 8 * at) & 15]
        out[3 * at + 1] = HEX[mac >> (40 - 8 * at) & 15]
        out[3 * at + 2] = ord(":")
    return put(out + 17, b"")


@cython.cfunc
@cython.exceptval(check=False)
def put_text(out: cython.p_char, text: cython.p_const_char, room: cython.int) -> cython.p_char:
    at: cython.int = 0
    if not text[0]:
        return put(out, b"-")
    while at < room and text[at]:
        byte: cython.uchar = text[at]
        if ord(" ") < byte <= ord("~") and byte != ord("\\") and not (at == 0 and byte in b"-("):
            out[0] = byte
            out += 1
        else:
            out[0], out[1], out[2], out[3] = ord("\\"), ord("x"), HEX[byte >> 4], HEX[byte & 15]
            out += 4
        at += 1
    return put(out, b"")


@cython.cfunc
def put_stock(out: cython.p_char, row: cython.pointer[Row]) -> cython.p_char:
    out = put_seconds(out, row.ts)
    out = put_text(out, row.uid, cython.sizeof(row.uid))
    out = put_count(put_address(out, row.orig_hi, row.orig_lo), row.orig_p)
    out = put_count(put_address(out, row.resp_hi, row.resp_lo), row.resp_p)
    out = put(out, PROTOS[row.proto])
    out = put_text(out, row.service, cython.sizeof(row.service))
    if row.duration or row.orig_bytes or row.resp_bytes:
        out = put_count(put_count(put_seconds(out, row.duration), row.orig_bytes), row.resp_bytes)
    else:
        out = put(out, b"-\t-\t-")
    out = put(put(put(out, STATES[row.state]), MARKS[row.local_orig]), MARKS[row.local_resp])
    out = put_text(put(out, b"0"), row.history, cython.sizeof(row.history))
    out = put_count(put_count(out, row.orig_pkts), row.orig_ip_bytes)
    out = put_count(put_count(out, row.resp_pkts), row.resp_ip_bytes)
    return put(out, b"-")


def render(rows: RowView, names: dict[int, str], labels: cython.bint, extras: cython.bint) -> bytes:
    """The columns are those of write.format_header."""
    cells: dict[int, bytes] = {0: b"-"}
    lines = bytearray()
    line = bytearray(MAX_ROW_BYTES + 3 * 4 * 4 * MAX_NAME_BYTES)  # a letter may be four bytes, and each an escape
    start: cython.p_char = line
    at: cython.Py_ssize_t
    for at in range(rows.shape[0]):
        row: cython.pointer[Row] = cython.address(rows[at])
        out: cython.p_char = put_stock(start, row)
        if extras:
            out = put_mac(put_mac(out, row.orig_mac), row.resp_mac)
            for key in row.orig_name, row.resp_name, row.peer_name:
                if key not in cells:
                    cells[key] = escape(names[key][:MAX_NAME_BYTES]) or b"-"
                out = put(out, cells[key])
            out = put(out, b"T" if row.interim else b"F")
        if labels:
            out = put(out, LABELS[row.label])
        start[out - start - 1] = ord("\n")
        lines += start[: out - start]
    return bytes(lines)
