# cython: boundscheck=False, wraparound=False, cdivision=True
# mypy: warn-return-any=False
"""The cells of one connection to its row. Every format comes through here, so all agree on what is valid."""

from enum import IntEnum

import cython
from cython.cimports.chameleon_sensor.read import cell as field
from cython.cimports.chameleon_sensor.read.cell import Cell
from cython.cimports.chameleon_sensor.read.convert import GOOD, RECENT, RecentName
from cython.cimports.chameleon_sensor.read.row import Row
from cython.cimports.chameleon_sensor.read.values import read_address, read_mac, read_number, read_time, read_word
from cython.cimports.libc.math import rint
from cython.cimports.libc.stdint import uint16_t, uint64_t
from cython.cimports.libc.string import memchr, memcmp, memcpy, memset

from chameleon_sensor.read.block import Label, Mark, Proto, State
from chameleon_sensor.read.names import read_name, unescape

END_OF_TIME = cython.declare(cython.double, 253370764800)  # the year 9999 begins; later stages may add days to a time
MAX_COUNT = cython.declare(cython.double, 2.0**64)
MAX_SEEN = 8192
MIXER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)


def word_of(text: str) -> int:
    cell = cython.declare(Cell)
    raw: bytes = text.encode()
    cell.text, cell.size = raw, len(raw)
    return read_word(cell)


def words_of(kind: type[IntEnum]) -> list[int]:
    """The word of each member at the place of its value, then zeros."""
    return [word_of(member.name) for member in kind] + [0] * (16 - len(kind))


PROTOS = cython.declare(uint64_t[16], words_of(Proto))
STATES = cython.declare(uint64_t[16], words_of(State))
LABELS = cython.declare(uint64_t[16], words_of(Label))
FLAGS = cython.declare(uint64_t[8], [0, *map(word_of, ["F", "T", "false", "true", "0", "1"]), 0])
REMOTE = cython.declare(cython.int, Mark.REMOTE)
LOCAL = cython.declare(cython.int, Mark.LOCAL)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def read_choice(cell: Cell, words: cython.pointer[uint64_t]) -> cython.int:
    word: uint64_t = read_word(cell)
    at: cython.int = 1
    while words[at] and words[at] != word:
        at += 1
    return at if words[at] else 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def fill_mark(mark: cython.p_uchar, cell: Cell) -> cython.bint:
    if cell.size == 0:
        return True
    choice: cython.int = read_choice(cell, FLAGS)
    mark[0] = REMOTE if choice & 1 else LOCAL
    return choice != 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def fill_port(port: cython.pointer[uint16_t], cell: Cell) -> cython.bint:
    value: cython.double = read_number(cell)
    if not 0 <= value <= 65535:
        return False
    port[0] = cython.cast(uint16_t, value)
    return port[0] == value


@cython.cfunc
@cython.inline
def fill_text(text: cython.p_char, room: cython.Py_ssize_t, cell: Cell, from_json: cython.bint) -> cython.bint:
    at: cython.Py_ssize_t
    plain: bytes
    if cell.size and memchr(cell.text, ord("\\"), cell.size):
        try:
            plain = unescape(cell.text[: cell.size], from_json)
        except ValueError:
            return False
        cell.text, cell.size = plain, len(plain)
    for at in range(min(cell.size, room)):
        text[at] = cell.text[at] if ord(" ") <= cell.text[at] <= ord("~") else ord("?")
    return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def quick_hash(cell: Cell) -> uint64_t:
    mixed: uint64_t = cell.size
    part: uint64_t = 0
    at: cython.Py_ssize_t
    for at in range(0, cell.size, 8):
        if cell.size - at >= 8:
            memcpy(cython.address(part), cell.text + at, 8)
        else:
            memcpy(cython.address(part), cell.text + at, cell.size - at)
        mixed = (mixed ^ mixed >> 32 ^ part) * MIXER
    return mixed >> 48


@cython.final
@cython.cclass
class Converter:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}  # of the rows filled since the caller last replaced it
        self.seen: tuple[dict[bytes, tuple[int, str]], ...] = ({}, {})  # cells of text logs, and of JSON

    @cython.cfunc
    @cython.exceptval(check=False)
    def forget_recent(self) -> cython.int:
        """Must be called before the cells of other data are filled in, and after `names` is replaced."""
        memset(self.recent, 0, cython.sizeof(self.recent))  # type: ignore[attr-defined]
        return 0

    @cython.cfunc
    @cython.exceptval(-2, check=False)
    def fill(self, row: cython.pointer[Row], fields: cython.pointer[Cell], from_json: cython.bint) -> cython.int:
        """Returns GOOD, or the first field that is bad. An unset cell has size 0."""
        at: cython.int
        memset(row, 0, cython.sizeof(Row))
        row.ts = read_time(fields[field.TS], from_json)
        if not 0 <= row.ts < END_OF_TIME:
            return field.TS
        if not read_address(fields[field.ORIG_H], cython.address(row.orig_hi), cython.address(row.orig_lo)):
            return field.ORIG_H
        if not read_address(fields[field.RESP_H], cython.address(row.resp_hi), cython.address(row.resp_lo)):
            return field.RESP_H
        if fields[field.ORIG_P].size and not fill_port(cython.address(row.orig_p), fields[field.ORIG_P]):
            return field.ORIG_P
        if not fill_port(cython.address(row.resp_p), fields[field.RESP_P]):
            return field.RESP_P
        if fields[field.PROTO].size == 0:
            return field.PROTO
        if fields[field.DURATION].size:
            duration: cython.double = read_number(fields[field.DURATION])
            if not row.ts + duration < END_OF_TIME:
                return field.DURATION
            if duration > 0:  # packets out of order make Zeek write one below zero
                row.duration = rint(duration * 1e6) / 1e6  # JSON has more digits than TSV's six

        counts: cython.p_double = cython.address(row.orig_bytes)  # six in a row, in the order of their fields
        for at in range(field.ORIG_BYTES, field.RESP_IP_BYTES + 1):
            if fields[at].size:
                count: cython.double = read_number(fields[at])
                if not count >= 0:
                    return at
                counts[at - field.ORIG_BYTES] = min(count, MAX_COUNT)

        row.proto = read_choice(fields[field.PROTO], PROTOS)
        row.state = read_choice(fields[field.STATE], STATES)
        row.label = read_choice(fields[field.LABEL], LABELS)
        row.orig_mac = read_mac(fields[field.ORIG_MAC])
        row.resp_mac = read_mac(fields[field.RESP_MAC])
        if not fill_mark(cython.address(row.local_orig), fields[field.LOCAL_ORIG]):
            return field.LOCAL_ORIG
        if not fill_mark(cython.address(row.local_resp), fields[field.LOCAL_RESP]):
            return field.LOCAL_RESP
        if not fill_mark(cython.address(row.interim), fields[field.INTERIM]):
            return field.INTERIM
        row.interim = row.interim == LOCAL
        if not fill_text(row.uid, cython.sizeof(row.uid), fields[field.UID], from_json):
            return field.UID
        if not fill_text(row.service, cython.sizeof(row.service), fields[field.SERVICE], from_json):
            return field.SERVICE
        if not fill_text(row.history, cython.sizeof(row.history), fields[field.HISTORY], from_json):
            return field.HISTORY

        keys: cython.pointer[uint64_t] = cython.address(row.orig_name)  # likewise three
        for at in range(field.ORIG_NAME, field.PEER_NAME + 1):
            if fields[at].size and not self.fill_name(keys + (at - field.ORIG_NAME), fields[at], from_json):
                return at
        return GOOD

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def fill_name(self, key: cython.pointer[uint64_t], cell: Cell, from_json: cython.bint) -> cython.int:
        last: cython.pointer[RecentName] = self.recent + quick_hash(cell) % RECENT  # type: ignore[attr-defined]
        if (
            last.cell.size == cell.size
            and last.from_json == from_json
            and not memcmp(last.cell.text, cell.text, cell.size)
        ):
            key[0] = last.key
            return True
        raw: bytes = cell.text[: cell.size]
        seen: dict[bytes, tuple[int, str]] = self.seen[from_json]
        name = seen.get(raw)
        if name is None:
            try:
                name = read_name(raw, from_json)
            except ValueError:
                return False
            if len(seen) >= MAX_SEEN:
                seen.clear()
            if cell.size < 256:
                seen[raw] = name
        number, text = name
        self.names[number] = text
        key[0] = number
        last.cell, last.key, last.from_json = cell, key[0], from_json
        return True
