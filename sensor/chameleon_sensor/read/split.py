# cython: boundscheck=False, wraparound=False, cdivision=True
# mypy: warn-return-any=False
"""One line to its cells, for delimited text and for JSON. The bytes are untrusted: nothing reads outside the line.

JSON is split here, not by msgspec, because an object for each value costs more than the whole of this reader.
"""

import cython
from cython.cimports.chameleon_sensor.read.cell import FIELDS, Cell, memmem
from cython.cimports.chameleon_sensor.read.split import BROKEN, MAX_CELLS, OTHER_KEYS
from cython.cimports.libc.string import memchr, memcmp, memset

from chameleon_sensor.read.layout import FIELD_OF

# FIELD_OF as an open hash table, which stays mostly empty. KEYS keeps its bytes alive.
KEYS = {name.encode(): field for name, field in FIELD_OF.items()}
SLOT_KEYS = cython.declare(Cell[256])
SLOT_FIELDS = cython.declare("int[256]")


@cython.cfunc
@cython.exceptval(check=False)
def split_plain(line: Cell, separator: cython.uchar, cells: cython.pointer[Cell]) -> cython.Py_ssize_t:
    """Fills `cells`, which has MAX_CELLS places, and returns their number."""
    ends = cython.declare("int[MAX_CELLS]")
    count: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(line.size):  # without a branch, which would be mispredicted at the end of every cell
        ends[count & (MAX_CELLS - 1)] = at
        count += line.text[at] == separator
    if count >= MAX_CELLS:
        return 0
    ends[count] = line.size
    for at in range(count + 1):
        cells[at].text = line.text + start
        cells[at].size = ends[at] - start
        start = ends[at] + 1
    return count + 1


@cython.cfunc
@cython.exceptval(check=False)
def split_carefully(
    line: Cell, separator: Cell, quoted: cython.bint, cells: cython.pointer[Cell], count: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Like split_plain, after the first `count` cells, for a separator of any length and for quoted cells."""
    end: cython.p_const_uchar = line.text + line.size
    start: cython.p_const_uchar = line.text
    while count < MAX_CELLS:
        quote: cython.p_const_uchar = cython.NULL
        if quoted and start < end and start[0] == ord('"'):
            quote = cython.cast(cython.p_const_uchar, memchr(start + 1, ord('"'), end - start - 1))
        search: cython.p_const_uchar = quote if quote else start
        found = cython.cast(cython.p_const_uchar, memmem(search, end - search, separator.text, separator.size))
        stop: cython.p_const_uchar = found if found else end
        inset: cython.int = quote == stop - 1
        cells[count].text = start + inset
        cells[count].size = stop - start - 2 * inset
        count += 1
        if not found:
            return count
        start = found + separator.size
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def slot_of(key: Cell) -> cython.uchar:
    """Where a key is, or would go."""
    slot: cython.uchar = 0
    if key.size:
        slot = key.size * 29 + key.text[0] * 7 + key.text[key.size // 2] * 3 + key.text[key.size - 1]
    while SLOT_KEYS[slot].size and (
        SLOT_KEYS[slot].size != key.size or memcmp(SLOT_KEYS[slot].text, key.text, key.size)
    ):
        slot += 1
    return slot


def fill_slots() -> None:
    key = cython.declare(Cell)
    name: bytes
    for name, field in KEYS.items():
        key.text, key.size = name, len(name)
        SLOT_FIELDS[slot_of(key)] = field
        SLOT_KEYS[slot_of(key)] = key


fill_slots()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def skip_blanks(line: Cell, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    while at < line.size and line.text[at] in b" \t":
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def string_end(line: Cell, at: cython.Py_ssize_t, escapes: cython.bint) -> cython.Py_ssize_t:
    """The place of the quote that closes the one at `at`; line.size or more if there is none."""
    at += 1
    if not escapes:
        found = cython.cast(cython.p_const_uchar, memchr(line.text + at, ord('"'), line.size - at))
        return found - line.text if found else line.size
    while at < line.size and line.text[at] != ord('"'):
        at += 1 + (line.text[at] == ord("\\"))
    return at


@cython.cfunc
@cython.exceptval(check=False)
def nested_end(line: Cell, at: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """The place of the bracket that closes the one at `at`; line.size or more if there is none."""
    depth: cython.Py_ssize_t = 0
    while at < line.size:
        if line.text[at] == ord('"'):
            at = string_end(line, at, True)
        else:
            depth += (line.text[at] in b"[{") - (line.text[at] in b"]}")
            if depth == 0:
                break
        at += 1
    return at


@cython.cfunc
@cython.exceptval(check=False)
def split_json(line: Cell, fields: cython.pointer[Cell]) -> cython.int:
    """Fills the FIELDS cells from a line that starts with `{`, and returns a bit for each field that has a key."""
    key = cython.declare(Cell)
    value = cython.declare(Cell)
    escapes: cython.bint = memchr(line.text, ord("\\"), line.size) != cython.NULL
    found: cython.int = 0
    at: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t
    memset(fields, 0, FIELDS * cython.sizeof(Cell))
    while True:
        at = skip_blanks(line, at + 1)
        if at >= line.size or line.text[at] != ord('"'):
            return BROKEN
        end = string_end(line, at, escapes)
        key.text, key.size = line.text + at + 1, end - at - 1
        at = skip_blanks(line, end + 1)
        if at >= line.size or line.text[at] != ord(":"):
            return BROKEN
        at = end = skip_blanks(line, at + 1)
        if at >= line.size:
            return BROKEN

        if line.text[at] == ord('"'):
            end = string_end(line, at, escapes) + 1
            value.text, value.size = line.text + at + 1, end - at - 2
        elif line.text[at] in b"[{":
            end = nested_end(line, at) + 1
            value.text, value.size = line.text + at, end - at
        else:
            while end < line.size and line.text[end] not in b',} \t"{':
                end += 1
            if end == at:
                return BROKEN
            value.text, value.size = line.text + at, end - at
            if value.size == 4 and memcmp(value.text, b"null", 4) == 0:
                value.size = 0
        at = skip_blanks(line, end)
        if at >= line.size:
            return BROKEN

        slot: cython.uchar = slot_of(key)
        if SLOT_KEYS[slot].size:
            fields[SLOT_FIELDS[slot]] = value
            found |= 1 << SLOT_FIELDS[slot]
        else:
            found |= OTHER_KEYS
        if line.text[at] != ord(","):
            return found if line.text[at] == ord("}") and skip_blanks(line, at + 1) == line.size else BROKEN
