# cython: boundscheck=False, wraparound=False, cdivision=True
# mypy: warn-return-any=False
"""The text of one value to a number, time or address. The bytes are untrusted: nothing reads outside its cell."""

from string import hexdigits

import cython
from cython.cimports.chameleon_sensor.read.cell import AF_INET6, Cell, inet_pton
from cython.cimports.libc.math import NAN, floor, pow, rint
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memchr, memcpy

POWERS = cython.declare("double[23]", [10.0**exponent for exponent in range(23)])  # those that are exact
HEX_VALUES = cython.declare("int[256]", [int(byte, 16) if byte in hexdigits else 256 for byte in map(chr, range(256))])
MONTH_STARTS = cython.declare("int[13]", [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_digit(cell: Cell, at: cython.Py_ssize_t) -> cython.bint:
    return at < cell.size and cython.cast(cython.uchar, cell.text[at] - ord("0")) < 10


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def byte_at(cell: Cell, at: cython.Py_ssize_t) -> cython.uchar:
    return cell.text[at] if at < cell.size else 0


@cython.cfunc
@cython.exceptval(check=False)
def read_number(cell: Cell) -> cython.double:
    """A decimal number, with or without sign, fraction and exponent; NaN for anything else."""
    negative: cython.bint = byte_at(cell, 0) == ord("-")
    at: cython.Py_ssize_t = negative
    mantissa: uint64_t = 0
    scale: cython.Py_ssize_t = 0
    if not is_digit(cell, at):
        return NAN
    while is_digit(cell, at):
        if mantissa >> 60:
            scale += 1
        else:
            mantissa = mantissa * 10 + (cell.text[at] - ord("0"))
        at += 1
    if byte_at(cell, at) == ord("."):
        at += 1
        while is_digit(cell, at):
            if not mantissa >> 60:
                mantissa = mantissa * 10 + (cell.text[at] - ord("0"))
                scale -= 1
            at += 1
    if at < cell.size:
        sign: cython.uchar = byte_at(cell, at + 1)
        exponent: cython.Py_ssize_t = 0
        if cell.text[at] | 32 != ord("e"):
            return NAN
        at += 2 if sign == ord("-") or sign == ord("+") else 1
        while is_digit(cell, at):
            exponent = min(exponent * 10 + (cell.text[at] - ord("0")), 1_000_000)
            at += 1
        if at != cell.size or not is_digit(cell, at - 1):
            return NAN
        scale += -exponent if sign == ord("-") else exponent
    value: cython.double = mantissa
    if scale != 0 and mantissa != 0:
        value = value / POWERS[-scale] if -23 < scale < 0 else value * pow(10, scale)
    return 0 - value if negative else value


@cython.cfunc
@cython.exceptval(check=False)
def read_pair(cell: Cell, at: cython.Py_ssize_t, most: cython.int) -> cython.int:
    """Two digits as a number up to `most`, else a number so far below zero that no sum with it is above."""
    if not (is_digit(cell, at) and is_digit(cell, at + 1)):
        return -100_000
    value: cython.int = (cell.text[at] - ord("0")) * 10 + (cell.text[at + 1] - ord("0"))
    return value if value <= most else -100_000


@cython.cfunc
@cython.exceptval(check=False)
def read_iso_time(cell: Cell) -> cython.double:
    """Microseconds since 1970 of `2025-01-01T12:00:00.096535Z`, which is UTC if it has no zone; else -1."""
    year: cython.int = read_pair(cell, 0, 99) * 100 + read_pair(cell, 2, 99)
    month: cython.int = read_pair(cell, 5, 12)
    day: cython.int = read_pair(cell, 8, 31)
    second: cython.int = read_pair(cell, 11, 23) * 3600 + read_pair(cell, 14, 59) * 60 + read_pair(cell, 17, 60)
    if year < 1969 or month < 1 or day < 1 or second < 0 or cell.size < 19:
        return -1
    if cell.text[7] != ord("-") or cell.text[10] not in b"T " or cell.text[13] != ord(":") or cell.text[16] != ord(":"):
        return -1
    leap: cython.bint = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if day > MONTH_STARTS[month] - MONTH_STARTS[month - 1] + (leap and month == 2):
        return -1
    leap_days: cython.int = (year - 1) // 4 - (year - 1) // 100 + (year - 1) // 400 - 477 + (leap and month > 2)
    days: cython.double = (year - 1970) * 365 + leap_days + MONTH_STARTS[month - 1] + day - 1

    at: cython.Py_ssize_t = 19
    micros: cython.double = 0
    weight: cython.double = 1e5
    if byte_at(cell, at) == ord("."):
        at += 1
        while is_digit(cell, at):
            micros += weight * (cell.text[at] - ord("0"))
            weight /= 10
            at += 1
    sign: cython.uchar = byte_at(cell, at)
    if sign in b"+-":
        zone: cython.int = read_pair(cell, at + 1, 23) * 60
        at += 3
        if at < cell.size:
            at += cell.text[at] == ord(":")
            zone += read_pair(cell, at, 59)
            at += 2
        if zone < 0:
            return -1
        second += zone * 60 if sign == ord("-") else -zone * 60
    else:
        at += sign == ord("Z")
    return (days * 86400 + second) * 1e6 + rint(micros) if at == cell.size else -1


@cython.cfunc
@cython.exceptval(check=False)
def read_time(cell: Cell, from_json: cython.bint) -> cython.double:
    """Seconds since 1970, floored to the millisecond, which is all that Zeek's coarsest form keeps; else not >= 0."""
    millis: cython.double
    if byte_at(cell, 4) == ord("-") and byte_at(cell, 7) == ord("-"):
        millis = floor(read_iso_time(cell) / 1000)
        return millis / 1000
    value: cython.double = read_number(cell)
    whole: cython.double = floor(value)
    # Zeek writes seconds with a point and milliseconds without. Other tools drop the point from a whole second, so
    # size decides too: in seconds, 5e8 is 1985 and 1e11 is the year 5138.
    if (value >= 1e11 or (from_json and value < 5e8)) and value == whole and not memchr(cell.text, ord("."), cell.size):
        return value / 1000
    if 1e12 < value < 1e13:
        return whole / 1000
    millis = whole * 1000 + floor(rint((value - whole) * 1e6) / 1000)
    return millis / 1000


@cython.cfunc
@cython.exceptval(check=False)
def read_ipv6(cell: Cell, high: cython.pointer[uint64_t], low: cython.pointer[uint64_t]) -> cython.bint:
    text = cython.declare("char[48]")
    packed = cython.declare("unsigned char[16]")
    at: cython.int
    if cell.size >= 48:
        return False
    memcpy(text, cell.text, cell.size)
    text[cell.size] = 0
    if inet_pton(AF_INET6, text, packed) != 1:
        return False
    high[0] = low[0] = 0
    for at in range(8):
        high[0] = high[0] << 8 | packed[at]
        low[0] = low[0] << 8 | packed[8 + at]
    return True


@cython.cfunc
@cython.exceptval(check=False)
def read_address(cell: Cell, high: cython.pointer[uint64_t], low: cython.pointer[uint64_t]) -> cython.bint:
    address: uint64_t = 0xFFFF
    at: cython.Py_ssize_t = 0
    part: cython.int
    for part in range(4):
        start: cython.Py_ssize_t = at
        octet: cython.uint = 0
        while is_digit(cell, at):
            octet = octet * 10 + (cell.text[at] - ord("0"))
            at += 1
        if not 0 < at - start < 4 or octet > 255 or (byte_at(cell, at) != ord(".") if part < 3 else at != cell.size):
            return part == 0 and cell.size > 0 and read_ipv6(cell, high, low)
        address = address << 8 | octet
        at += 1
    high[0] = 0
    low[0] = address
    return True


@cython.cfunc
@cython.exceptval(check=False)
def read_mac(cell: Cell) -> uint64_t:
    """A six-byte MAC address, else 0: another kind of link address is no reason to lose the row."""
    mac: uint64_t = 0
    at: cython.int
    if cell.size != 17:
        return 0
    for at in range(0, 17, 3):
        octet: cython.int = HEX_VALUES[cell.text[at]] << 4 | HEX_VALUES[cell.text[at + 1]]
        if octet > 255 or (at < 15 and cell.text[at + 2] not in b":-"):
            return 0
        mac = mac << 8 | octet
    return mac


@cython.cfunc
@cython.exceptval(check=False)
def read_word(cell: Cell) -> uint64_t:
    """Up to nine letters and digits as one number, whatever their case and padding; 0 for other text."""
    word: uint64_t = 0
    at: cython.Py_ssize_t
    while cell.size and cell.text[cell.size - 1] == ord(" "):
        cell.size -= 1
    while byte_at(cell, 0) == ord(" "):
        cell.text, cell.size = cell.text + 1, cell.size - 1
    if cell.size > 9:
        return 0
    for at in range(cell.size):
        if not ord("0") <= cell.text[at] <= ord("z"):
            return 0
        word = word << 7 | cell.text[at] | 32
    return word
