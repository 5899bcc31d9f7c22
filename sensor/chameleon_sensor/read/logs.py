"""Finished logs as one stream of blocks."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.present.text import printable
from chameleon_sensor.read.block import ROW, Block
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.source import Source
from chameleon_sensor.read.survey import STDIN, read_text, survey, unreadable


def read_logs(paths: Iterable[str | Path], report: Report | None = None) -> Iterator[Block]:
    """The connections in files, folders and `-`, oldest log first, in blocks that are never empty.

    Raises UserError before the first block for a path that cannot be read, and after the last if there was
    something in the input, but no connection.
    """
    report = report or Report()
    logs = survey(paths, report)
    report.bytes_total += sum(log.size for log in logs)
    parser = Parser(report, "")
    rows_before = report.rows
    complaints = []
    for log in logs:
        parser.begin("standard input" if log.path == STDIN else str(log.path), withhold=True)
        rows, rejected, passed_over = report.rows, report.rejected, report.passed_over
        try:
            yield from (block for block in read_file(log.path, parser) if len(block.rows))
        except OSError as error:
            raise unreadable(parser.name, error) from None
        report.files += 1
        if report.rows == rows:
            complaints += why_no_rows(parser, report.rejected - rejected, report.passed_over - passed_over)
    if complaints and report.rows == rows_before:
        raise UserError(printable(complaints[0]))
    for complaint in complaints:
        report.say(complaint)


def read_all(paths: Iterable[str | Path], report: Report | None = None) -> Block:
    """All of `read_logs` as one block."""
    return join(read_logs(paths, report))


def join(blocks: Iterable[Block]) -> Block:
    rows = bytearray()
    names: dict[int, str] = {}
    for block in blocks:
        rows += block.rows.tobytes()
        names |= block.names
    return Block(np.frombuffer(rows, ROW), names)


def read_file(path: Path, parser: Parser) -> Iterator[Block]:
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise UserError("Nothing is piped to standard input; pipe a conn.log in, or give its path instead of -.")
    with contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as file:
        source = Source(file)
        before = parser.report.bytes_read
        for piece in read_text(source, parser.name, parser):
            parser.report.bytes_read = before + source.consumed
            yield parser.feed(piece)
    if source.whole:
        yield parser.finish()
        return
    parser.pending = b""
    fault = "is damaged" if source.damaged else "is cut off"
    if source.damaged and not parser.line:
        parser.report.rejected += 1
        return
    parser.report.say(f"{parser.name} {fault} after line {parser.line}; its rows up to there are read")


def why_no_rows(parser: Parser, rejected: int, passed_over: int) -> list[str]:
    """Nothing, if the file is only empty."""
    if rejected > passed_over:
        cause = f"line {parser.withheld[0].line}: {parser.withheld[0]}" if parser.withheld else "damaged gzip data"
        return [f"{parser.name} has no readable conn.log row ({cause}); give a conn.log as Zeek writes it."]
    if passed_over or parser.other_log:
        path = parser.other_log.path if parser.other_log else ""
        kind = f"a {path[:40]}.log" if path else "another kind of log"
        return [f"{parser.name} is {kind}, not a conn.log; give the conn.log that Zeek writes beside it."]
    return []
