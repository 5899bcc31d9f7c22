"""Where Zeek, zeekctl, zeek-archiver and logrotate put rotated logs, and what their names say."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

DAY_FOLDER = re.compile(r"\d{4}-\d\d-\d\d")
DAY = 86400
CLOCK = r"(\d\d)[-:.]?(\d\d)[-:.]?(\d\d)"
HOURS = re.compile(rf"{CLOCK}-{CLOCK}(?!\d)")  # conn.10:00:00-11:00:00.log.gz, in a day's folder
# conn.2025-01-01-10-00-00.log, conn-25-01-01_10.00.00.log, conn__2025-01-01-10-00-00__....log, conn.log-20250101
YEAR = r"(19[7-9]\d|20\d\d|\d\d(?=-))"
DATE = re.compile(YEAR + r"-?(\d\d)-?(\d\d)(?:[-_T]?(\d\d)(?:[-:.]?(\d\d)(?:[-:.]?(\d\d))?)?)?(?!\d)")
NUMBER = re.compile(r"\d{1,4}(?=\.log|\.gz|$)")  # conn.log.2.gz
ROTATED = r"((\.log)?[._-]+\d(.*\d|.*\.log)?|\.log(\.old)?)(\.gz)?"  # after the stem; not conn-summary, nor .zst


class Name(NamedTuple):
    """A file that is named as a rotated log."""

    path: Path
    start: float | None = None
    end: float | None = None
    number: int | None = None  # higher is older


def read_name(path: Path, stem: str) -> Name:
    mark = path.name.removeprefix(stem).removeprefix(".log").lstrip("._-")
    with contextlib.suppress(ValueError, OverflowError):  # digits that are no date
        if DAY_FOLDER.fullmatch(path.parent.name) and (hours := HOURS.match(mark)):
            day = datetime.fromisoformat(path.parent.name)
            start, end = (
                day + timedelta(hours=int(hour), minutes=int(minute), seconds=int(second))
                for hour, minute, second in (hours.groups()[:3], hours.groups()[3:])
            )
            return Name(path, start.timestamp(), (end + timedelta(days=end < start)).timestamp())
        if date := DATE.match(mark):
            year, month, mday, hour, minute, second = (int(part or 0) for part in date.groups())
            return Name(path, datetime(year + 2000 * (year < 100), month, mday, hour, minute, second).timestamp())
    number = NUMBER.match(mark)
    return Name(path, number=int(number[0]) if number else None)


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208  (no Path for each of many thousands)
    except FileNotFoundError, NotADirectoryError, PermissionError:
        return []


def folders_for(log: Path, earlier: Path, since: float | None) -> Iterator[Path]:
    real = Path(os.path.realpath(log)).parent
    yield from (real, Path(os.path.realpath(log.parent)), earlier.parent)
    yield from (real / "log-queue", real.parent / "log-queue", real / "archive", real / "old")
    stopped = real.parent / "tmp"
    yield from (stopped / name for name in names_in(stopped) if name.startswith("post-terminate-"))

    roots = [real]
    if log.parent.name == "current" or log.parent.is_symlink():
        roots.append(log.parent.parent)
    for spool in [real, *real.parents][:3]:
        if spool.name == "spool":
            roots += [spool.parent / "logs", spool.parent / "logs" / "zeek"]
    first_day = f"{datetime.fromtimestamp(max(since - 2 * DAY, DAY)):%F}" if since else ""
    for root in dict.fromkeys(Path(os.path.realpath(root)) for root in roots):
        yield from (root / name for name in names_in(root) if DAY_FOLDER.fullmatch(name) and name >= first_day)


def rotated_logs(log: Path, earlier: Path, since: float | None) -> Iterator[Name]:
    """Those of `log`, which was at `earlier` when last opened. Days' folders well before `since` are not searched."""
    stem = log.name.removesuffix(".gz").removesuffix(".log")
    rotated = re.compile(re.escape(stem) + ROTATED)
    for folder in dict.fromkeys(folders_for(log, earlier, since)):
        moved_away = folder.name.startswith("post-terminate-") or DAY_FOLDER.fullmatch(folder.name)
        for name in names_in(folder):
            if rotated.fullmatch(name) if name != log.name else moved_away:
                yield read_name(folder / name, stem)


def strays(file: Path, inode: int) -> Iterator[Path]:
    """Where else a file may be: still there, renamed to anything, or in a folder that was renamed."""
    yield file
    beside = (file.parent / name for name in names_in(file.parent))
    moved = (file.parent.parent / name / file.name for name in names_in(file.parent.parent))
    for path in (*beside, *moved):
        with contextlib.suppress(OSError):
            if path.stat().st_ino == inode:
                yield path
