"""The files that are in a feed, and which of them are still being written."""

import fcntl
import os
import signal
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chameleon_sensor.errors import UserError

UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~")
QUIET_SECONDS = 2.0
WARY_SECONDS = 10.0  # where the kernel will not say whether a file has a writer

Stamp = tuple[int, int, int]


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Arrival:
    path: Path
    name: str  # its path within the feed
    stamp: Stamp

    def changed(self) -> bool:
        try:
            return _stamp(self.path.stat()) != self.stamp
        except OSError as error:
            return not isinstance(error, PermissionError)


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are followed, since a site may be one to Zeek's archive, but not in circles."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except PermissionError:
        yield folder, folder.stat()  # to be set aside, with that reason
        return
    for path in paths:
        try:
            status = path.stat()
        except PermissionError:
            yield path, folder.stat()
            continue
        except OSError:  # it was removed just now, or is a link to nothing
            continue
        if stat.S_ISREG(status.st_mode):
            yield path, status
        elif stat.S_ISDIR(status.st_mode) and path.resolve() not in above:
            yield from _walk(path, above | {path.resolve()})


def list_feed(feed: Path) -> list[Arrival]:
    if not feed.is_dir() or not os.access(feed, os.R_OK | os.X_OK):
        raise UserError(f"{feed} is no readable folder; a feed holds benign/, malicious/ and unlabelled/")
    return [
        Arrival(path, os.fsencode(path.relative_to(feed)).decode(errors="backslashreplace"), _stamp(status))
        for path, status in _walk(feed, frozenset([feed.resolve()]))
    ]


def _has_writer(path: Path) -> bool | None:
    """Linux grants a read lease only on a file that nobody has open for writing, and only to the file's owner."""
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # if a writer comes just now, SIGIO would end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except OSError, AttributeError:
        return None
    return False


def finished(arrivals: list[Arrival]) -> list[Arrival]:
    """Those that have no writer and stay the same. Waits a few seconds if any is fresh."""
    candidates, pause = [], 0.0
    for arrival in arrivals:
        if not arrival.name.endswith(UNFINISHED) and not (writer := _has_writer(arrival.path)):
            age = max(0.0, time.time() - arrival.stamp[2] / 1e9)
            pause = max(pause, (WARY_SECONDS if writer is None else QUIET_SECONDS) - age)
            candidates.append(arrival)
    time.sleep(pause)
    return [arrival for arrival in candidates if not arrival.changed()]
