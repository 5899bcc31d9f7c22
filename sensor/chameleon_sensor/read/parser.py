"""A log's bytes, cut anywhere, to blocks. The rows and the counts do not depend on the cuts."""

import numpy as np

from chameleon_sensor.read.block import ROW, Block
from chameleon_sensor.read.layout import Layout
from chameleon_sensor.read.problems import MAX_LINE_BYTES, Fault, Problem
from chameleon_sensor.read.report import BURST, Report
from chameleon_sensor.read.scanner import Scanner

BLOCK_ROWS = 4096  # about what stays in cache through the later stages
TYPICAL_ROW_BYTES = 128


class Parser:
    """`layout`, `line` and `pending` are all its state: a parser made from them goes on where this one stopped."""

    def __init__(self, report: Report, name: str, layout: Layout | None = None, line: int = 0, pending: bytes = b""):
        self.report = report
        self.name = name
        self.layout = layout or Layout()
        self.line = line  # the number of the last whole line
        self.pending = pending  # the start of the next; of one that is too long, just enough to tell
        self.other_log: Layout | None = None  # the last header that was not a conn.log's
        self.withheld: list[Problem] | None = None  # see begin
        self.appetite = BLOCK_ROWS * TYPICAL_ROW_BYTES  # the bytes that should make a block of the right size
        self._scanner = Scanner(self.layout)

    def begin(self, name: str, *, withhold: bool = False) -> None:
        """Turns to the next file. The last header applies until that gives its own.

        With `withhold`, bad lines are reported only once there is a good one: a wrong file needs one message, not many.
        """
        self.withheld = [] if withhold else None
        self.name, self.line, self.other_log = name, 0, None
        self._use(self.layout.end())

    def feed(self, data: bytes) -> Block:
        """The rows of the lines that this data completes."""
        if b"\0" in data:  # a hole, left by copytruncate or a power cut
            data = data.translate(None, b"\0")
        data = self.pending + data
        scanner = self._scanner
        scanner.at = scanner.filled = scanner.rejected = scanner.passed_over = 0
        scanner.line = self.line
        scanner.wanted = self.report.room() if self.withheld is None else BURST - len(self.withheld)
        scanner.converter.names = {}
        rows = np.empty(len(data) // (TYPICAL_ROW_BYTES * 3 // 4) + 1, ROW)
        while True:
            if (header := scanner.scan(data, rows)) is not None:
                self._read_header(header)
            elif scanner.filled == len(rows):
                rows = np.concatenate([rows, rows], dtype=ROW)
            else:
                break

        self.line = scanner.line
        self.pending = data[scanner.at : scanner.at + MAX_LINE_BYTES + 1]
        if scanner.filled > 100:
            self.appetite = BLOCK_ROWS * min(scanner.at // scanner.filled, 4 * TYPICAL_ROW_BYTES)
        self.report.rows += scanner.filled
        self.report.rejected += scanner.rejected
        self.report.passed_over += scanner.passed_over
        self._tell(scanner.problems, scanner.filled > 0)
        scanner.problems.clear()
        return Block(rows[: scanner.filled], scanner.converter.names)

    def finish(self) -> Block:
        """The last line of a finished file, if it has no newline."""
        return self.feed(b"\n" if self.pending else b"")

    def _tell(self, problems: list[Problem], rows_came: bool) -> None:
        if self.withheld is not None:
            self.withheld += problems
            if not rows_came:
                return
            problems, self.withheld = self.withheld[: self.report.room()], None
        for problem in problems:
            self.report.bad_line(f"{self.name}:{problem.line}: {problem}")

    def _read_header(self, line: bytes) -> None:
        layout = self.layout.after(line)
        if layout is None and self.layout.foreign:
            self._scanner.passed_over += 1
        elif layout is None:
            self._scanner.reject(Fault.BAD_HEADER)
        elif layout is not self.layout:
            self._use(layout)

    def _use(self, layout: Layout) -> None:
        self.layout = layout
        self._scanner.use(layout)
        if layout.foreign:
            self.other_log = layout
