"""Which files to read, and in what order, from a look at the start of each."""

import codecs
import math
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.present.text import printable
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.source import Source

STDIN = Path("-")
SAMPLE_BYTES = 1 << 14
CONN_NAME = re.compile(r"conn(\.|[-_]+\d)")
REPEATS_CONN = re.compile(r"conn[-_](long|summary)")  # made from the rows of conn.log, so they would count twice

RUN_ZEEK = "is a packet capture, not a conn.log; run `zeek -C -r FILE`, and give the conn.log that it writes"
OTHER_FILES = {
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x4d\x3c\xb2\xa1|\xa1\xb2\x3c\x4d|\n\r\r\n": RUN_ZEEK,
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x04\x22\x4d\x18": "is compressed, but not with gzip; decompress it first",
    rb"PK\x03\x04|.{257}ustar": "is a zip or tar archive; unpack it, and give the folder",
}


class Log(NamedTuple):
    time: float  # when its first rows were written; infinite if that cannot be known
    path: Path
    size: int


def unreadable(path: object, error: OSError) -> UserError:
    remedy = "run as a user who may read Zeek's logs" if isinstance(error, PermissionError) else "check the path"
    return UserError(printable(f"Cannot read {path}: {error.strerror}; {remedy}."))


def read_text(source: Source, name: object, parser: Parser) -> Iterator[bytes]:
    """The source's bytes, in pieces that suit the parser. Refuses what is plainly no log."""
    first = source.read(SAMPLE_BYTES)
    for magic, complaint in OTHER_FILES.items():
        if re.match(magic, first, re.DOTALL):
            raise UserError(printable(f"{name} {complaint}."))

    def pieces() -> Iterator[bytes]:
        yield first
        yield from iter(lambda: source.read(parser.appetite), b"")

    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell's > writes
        return (text.encode() for text in codecs.iterdecode(pieces(), "utf-16", "replace"))
    return pieces()


def start_time(pieces: Iterable[bytes], parser: Parser) -> float:
    """The median end of the first connections: any one of them may have begun hours before it was written."""
    seen = 0
    for piece in pieces:
        rows = parser.feed(piece).rows
        seen += len(piece) - piece.count(0)
        if len(rows) or seen >= SAMPLE_BYTES:
            break
    else:
        rows = parser.finish().rows
    ends = np.sort(rows["ts"] + rows["duration"])
    return float(ends[(len(ends) - 1) // 2]) if len(ends) else math.inf


def sample(path: Path, size: int) -> tuple[Log, bool]:
    """The log, and whether it starts as a conn.log."""
    parser = Parser(Report(warn=lambda _: None), "")
    parser.appetite = SAMPLE_BYTES
    with path.open("rb") as file:
        time = start_time(read_text(Source(file), path, parser), parser)
    has_header = "conn_state" in parser.layout.columns
    return Log(time, path, size), has_header or time < math.inf


def is_conn_log(path: Path) -> bool:
    try:
        return sample(path, 0)[1]
    except UserError:
        return False


def files_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        if Path(error.filename).name != "lost+found":
            raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):  # zeekctl's `current` is a link
        visited.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() not in visited)
        present = set(names)
        for name in sorted(names):
            being_written = name.endswith(".gz") and name.removesuffix(".gz") in present
            if name[0] != "." and not being_written and not REPEATS_CONN.match(name) and Path(parent, name).is_file():
                yield Path(parent, name)


def logs_under(folder: Path, report: Report) -> list[Log]:
    logs = []
    for path in files_under(folder):
        named = CONN_NAME.match(path.name) and ".log" in path.name
        try:
            log, is_conn = sample(path, path.stat().st_size)
        except UserError:
            if named:
                raise
        except OSError as error:
            if named:
                raise
            report.say(f"{path} is left out: {error.strerror}")
        else:
            if is_conn or named:
                logs.append(log)
    if not logs:
        raise UserError(printable(f"{folder} holds no conn.log; give the folder that Zeek writes or archives logs in."))
    return logs


def logs_at(path: Path, report: Report) -> list[Log]:
    if path == STDIN:
        return [Log(math.inf, path, 0)]
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        return logs_under(path, report)
    if stat.S_ISREG(status.st_mode):
        return [sample(path, status.st_size)[0]]
    if stat.S_ISFIFO(status.st_mode) or path.samefile(os.devnull):
        return [Log(math.inf, path, 0)]
    raise UserError(printable(f"{path} is a device or socket; give a conn.log, a folder of them, or - for a pipe."))


def survey(paths: Iterable[str | Path], report: Report) -> list[Log]:
    """The logs, each once, oldest first; then pipes, as given."""
    logs: dict[Path, Log] = {}
    for path in map(Path, [paths] if isinstance(paths, str) else paths):
        try:
            for log in logs_at(path, report):
                logs.setdefault(log.path.resolve(), log)
        except OSError as error:
            raise unreadable(error.filename or path, error) from None
    return sorted(logs.values(), key=lambda log: (log.time, str(log.path) if log.size else ""))
