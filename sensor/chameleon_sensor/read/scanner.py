# cython: boundscheck=False, wraparound=False, cdivision=True
# mypy: warn-return-any=False
"""The loop over lines. It settles rows, good or bad, at full speed, and stops for what may be a header."""

import cython
from cython.cimports.chameleon_sensor.read.cell import FIELDS, STATE, TS, Cell, Places, memmem
from cython.cimports.chameleon_sensor.read.convert import GOOD, Converter
from cython.cimports.chameleon_sensor.read.row import Row, RowView
from cython.cimports.chameleon_sensor.read.split import (
    BROKEN,
    MAX_CELLS,
    OTHER_KEYS,
    split_carefully,
    split_json,
    split_plain,
)
from cython.cimports.libc.string import memchr, memcmp

from chameleon_sensor.read.layout import DEFAULTS, FIELD_OF, Layout
from chameleon_sensor.read.problems import MAX_LINE_BYTES, Fault, Problem

# A line is GOOD, FOREIGN, bad in the field of that number, or has a Fault.
FOREIGN = cython.declare(cython.int, -2)
TOO_LONG = cython.declare(cython.int, Fault.TOO_LONG)
BAD_JSON = cython.declare(cython.int, Fault.BAD_JSON)
COLUMN_COUNT = cython.declare(cython.int, Fault.COLUMN_COUNT)
NO_HEADER = cython.declare(cython.int, Fault.NO_HEADER)
MAX_LINE = cython.declare(cython.Py_ssize_t, MAX_LINE_BYTES)


def places_of(columns: tuple[str, ...]) -> list[int]:
    """For each field its column, or -1."""
    place = {FIELD_OF.get(name): column for column, name in reversed(list(enumerate(columns)))}
    return [place.get(field, -1) for field in range(FIELDS)]


DEFAULT_OF = {len(columns): columns for columns in DEFAULTS}
DEFAULT_PLACES = cython.declare(Places[32], [{"of": places_of(DEFAULT_OF.get(count, ()))} for count in range(32)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def cell_of(text: bytes) -> Cell:
    cell = cython.declare(Cell)
    cell.text, cell.size = text, len(text)
    return cell


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def starts_with(cell: Cell, start: Cell) -> cython.bint:
    return cell.size >= start.size and memcmp(cell.text, start.text, start.size) == 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def equal(cell: Cell, other: Cell) -> cython.bint:
    if cell.size != other.size or cell.size == 0 or cell.text[0] != other.text[0]:
        return False
    return cell.size == 1 or starts_with(cell, other)


@cython.cfunc
@cython.exceptval(check=False)
def trimmed(line: Cell) -> Cell:
    """Without a byte-order mark, and without spaces at either end. A line of blanks becomes empty."""
    if starts_with(line, cell_of(b"\xef\xbb\xbf")):
        line.text, line.size = line.text + 3, line.size - 3
    while line.size and line.text[line.size - 1] in b"\r ":
        line.size -= 1
    while line.size and line.text[0] == ord(" "):
        line.text, line.size = line.text + 1, line.size - 1
    at: cython.Py_ssize_t = 0
    while at < line.size and line.text[at] in b"\t ":
        at += 1
    if at == line.size:
        line.size = 0
    return line


@cython.cfunc
@cython.exceptval(check=False)
def may_be_names(line: Cell) -> cython.bint:
    named: cython.bint = starts_with(line, cell_of(b"ts")) or memmem(line.text, line.size, b"orig_h", 6) != cython.NULL
    return named and not memchr(line.text, ord(":"), line.size)


@cython.final
@cython.cclass
class Scanner:
    """The caller sets the public numbers before a scan, and reads them after it."""

    at = cython.declare(cython.Py_ssize_t, visibility="public")  # where the next line starts
    line = cython.declare(cython.longlong, visibility="public")  # the number of the last one
    filled = cython.declare(cython.Py_ssize_t, visibility="public")
    rejected = cython.declare(cython.Py_ssize_t, visibility="public")
    passed_over = cython.declare(cython.Py_ssize_t, visibility="public")
    wanted = cython.declare(cython.Py_ssize_t, visibility="public")  # how many more problems to list
    problems = cython.declare(list, visibility="readonly")
    converter = cython.declare(Converter, visibility="readonly")

    layout: object  # keeps the next three alive
    separator: Cell
    unset: Cell
    empty: Cell
    quoted: cython.bint
    ended: cython.bint
    foreign: cython.bint
    columns: cython.Py_ssize_t
    places = cython.declare("int[FIELDS]")
    fields = cython.declare(Cell[FIELDS])
    cells = cython.declare(Cell[MAX_CELLS])
    count: cython.Py_ssize_t

    def __init__(self, layout: Layout) -> None:
        self.problems = []
        self.converter = Converter()
        self.use(layout)

    def use(self, layout: Layout) -> None:
        self.layout = layout
        self.separator = cell_of(layout.separator)
        self.unset, self.empty = cell_of(layout.unset), cell_of(layout.empty)
        self.quoted, self.ended, self.foreign = layout.quoted, layout.ended, layout.foreign
        self.columns = len(layout.columns)
        self.places = places_of(layout.columns)

    def scan(self, data: bytes, rows: RowView) -> bytes | None:
        """Reads on until the whole lines or the rows run out, or up to a line that may be a header, and returns it."""
        whole: Cell = cell_of(data)
        line = cython.declare(Cell)
        outcome: cython.int
        self.converter.forget_recent()
        while 0 <= self.at < whole.size and 0 <= self.filled < rows.shape[0]:
            line.text = whole.text + self.at
            end = cython.cast(cython.p_const_uchar, memchr(line.text, ord("\n"), whole.size - self.at))
            if not end:
                break
            line.size = end - line.text
            self.at += line.size + 1
            self.line += 1
            if line.size > MAX_LINE:
                self.reject(TOO_LONG)
                continue
            line = trimmed(line)
            if line.size == 0:
                continue
            if line.text[0] == ord("{"):
                outcome = self.read_json(line, cython.address(rows[self.filled]))
            elif line.text[0] == ord("[") and self.columns == 0:
                outcome = BAD_JSON
            else:
                outcome = FOREIGN
                if line.text[0] != ord("#") and not self.foreign:
                    outcome = self.read_text(line, cython.address(rows[self.filled]))
                if outcome != GOOD and (line.text[0] == ord("#") or may_be_names(line)):
                    header: bytes = line.text[: line.size]
                    return header
            if outcome == GOOD:
                self.filled += 1
            elif outcome == FOREIGN:
                self.passed_over += 1
            else:
                self.reject(outcome)
        return None

    @cython.ccall
    def reject(self, cause: cython.int) -> cython.int:
        self.rejected += 1
        if self.wanted > 0:
            self.wanted -= 1
            shown: Cell = self.fields[cause] if 0 <= cause < FIELDS else cell_of(b"")
            value = shown.text[: shown.size] if shown.size else b""
            self.problems.append(Problem(self.line, cause, value, self.count, self.columns))
        return 0

    @cython.cfunc
    @cython.exceptval(-3, check=False)
    def read_json(self, line: Cell, row: cython.pointer[Row]) -> cython.int:
        found: cython.int = split_json(line, self.fields)
        at: cython.int
        if found & BROKEN:
            return BAD_JSON
        if found & OTHER_KEYS and found & 1 << TS and not (found & ~OTHER_KEYS) >> STATE:  # as in Layout.foreign
            return FOREIGN
        for at in range(FIELDS):  # tools that turn TSV into JSON keep its mark for unset
            if self.fields[at].size == 1 and self.fields[at].text[0] == ord("-"):
                self.fields[at].size = 0
        return self.converter.fill(row, self.fields, True)

    @cython.cfunc
    @cython.exceptval(-3, check=False)
    def read_text(self, line: Cell, row: cython.pointer[Row]) -> cython.int:
        outcome: cython.int
        at: cython.int
        if self.separator.size == 1 and not (self.quoted and memchr(line.text, ord('"'), line.size)):
            self.count = split_plain(line, self.separator.text[0], self.cells)
        else:
            self.count = split_carefully(line, self.separator, self.quoted, self.cells, 0)
        if self.ended and self.count != self.columns and self.separator.text[0] != ord("\t"):
            self.count = split_plain(line, ord("\t"), self.cells)
        if self.count > 0 and self.count != self.columns:  # IoT-23 has three spaces between its last columns
            self.count = split_carefully(self.cells[self.count - 1], cell_of(b"   "), False, self.cells, self.count - 1)
            while self.count > self.columns > 0 and self.cells[self.count - 1].size == 0:
                self.count -= 1

        places: cython.p_int = self.places
        guessed: cython.bint = self.count != self.columns or self.columns == 0
        if guessed:
            outcome = COLUMN_COUNT if self.columns else NO_HEADER
            if not (self.ended and self.count < 32 and DEFAULT_PLACES[self.count].of[TS] >= 0):
                return outcome
            places = DEFAULT_PLACES[self.count].of
        for at in range(FIELDS):
            self.fields[at].size = 0
            if places[at] >= 0:
                cell: Cell = self.cells[places[at]]
                if not (equal(cell, self.unset) or equal(cell, self.empty)):
                    self.fields[at] = cell
        outcome = self.converter.fill(row, self.fields, False)
        # Other logs start as a conn.log does, and may leave the rest unset.
        if guessed and outcome == GOOD and not (row.state or (row.proto and self.fields[STATE].size and row.orig_pkts)):
            outcome = NO_HEADER
        return outcome
