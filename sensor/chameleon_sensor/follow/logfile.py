"""One open log: known by its content, and checked at every read against being written again from the top."""

import contextlib
import errno
import hashlib
import os
import re
import stat
from pathlib import Path

from chameleon_sensor.read.source import Source

HEAD_BYTES = 4096
TAIL_BYTES = 128
SKIP_BYTES = 1 << 20
FIRST_ROW = re.compile(rb"^(?!#)(?=[^\n]*\n)[^\n]*?(\d\.\d|:)[^\n]*\n", re.MULTILINE)  # names have no address or time


class Rewritten(Exception):
    """What was read is no longer in the file."""


class Mistaken(Rewritten):
    """The file starts as the one that was being read, but goes on otherwise."""


def fingerprint(head: bytes) -> str | None:
    """The same for every copy of a log, under any name; None until it has a row."""
    if len(head) < HEAD_BYTES and not FIRST_ROW.search(head):
        return None
    return hashlib.blake2b(head, digest_size=8).hexdigest()


class SteadyFile:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.at = 0
        with contextlib.suppress(OSError):  # an empty file has no data to seek
            self.at = os.lseek(descriptor, 0, os.SEEK_DATA)
        self.start = self.at
        self._first = self._last = b""

    def jump(self, at: int) -> None:
        self.at, self._last = at, b""

    def read(self, size: int, /) -> bytes:
        data = os.pread(self.descriptor, size, self.at)
        for known, at in (self._first, self.start), (self._last, self.at - len(self._last)):  # after, so no race
            if known and os.pread(self.descriptor, len(known), at) != known:
                raise Rewritten
        if self.at == self.start + len(self._first):
            self._first += data[: HEAD_BYTES - len(self._first)]
        self._last = (self._last + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        self.at += len(data)
        return data


class LogFile:
    """Its `hole`, `head`, `offset` and `tail` are those of a Position."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.real_path = Path(os.path.realpath(path))
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # to open a pipe would block
        try:
            self.status = os.fstat(self._descriptor)
            if not stat.S_ISREG(self.status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", str(path))
            self._file = SteadyFile(self._descriptor)
            self.source = Source(self._file)
            self.hole = self._file.start
            self.head = self.tail = self._ahead = b""
            self.fingerprint: str | None = None
            self.offset = 0
            self._goal: tuple[int, bytes] | None = None
            while not self.fingerprint and (data := self._pull(HEAD_BYTES)):
                self._ahead += data
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def restat(self) -> os.stat_result:
        self.status = os.fstat(self._descriptor)
        return self.status

    @property
    def unread(self) -> int:
        """Bytes on disk, as of the last `restat`."""
        return max(self.status.st_size - self._file.at, 0) + (0 if self.source.compressed else len(self._ahead))

    @property
    def seeking(self) -> bool:
        return self._goal is not None

    def seek(self, offset: int, tail: bytes) -> None:
        """Makes `read` pass over the first `offset` bytes, which must end in `tail`."""
        self._goal = (offset, tail) if offset else None
        near = min(offset, self.status.st_size - self.hole) - TAIL_BYTES
        if not self.source.compressed and near > len(self._ahead):
            self._file.jump(self.hole + near)
            self.offset, self._ahead = near, b""

    def stop_seeking(self) -> None:
        self._goal = None

    def read(self, size: int) -> bytes | None:
        """None if there is no more for now; no bytes while it seeks."""
        if self._goal:
            size = min(self._goal[0] - self.offset, SKIP_BYTES)
        self._ahead = self._ahead or self._pull(size)
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        if not data:
            return None
        self.offset += len(data)
        self.tail = (self.tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        if not self._goal:
            return data
        if self.offset == self._goal[0]:
            if self.tail != self._goal[1] and b"\0" not in self.tail:  # a power cut leaves NULs for the last writes
                raise Mistaken
            self._goal = None
        return b""

    def _pull(self, size: int) -> bytes:
        data = self.source.read(size)
        while not self.head and data.startswith(b"\0"):
            rest = b"" if data.count(0) == len(data) else data.lstrip(b"\0")
            self.hole += len(data) - len(rest)
            data = rest or self.source.read(SKIP_BYTES)
        if not self.fingerprint:
            self.head += data[: HEAD_BYTES - len(self.head)]
            if row := FIRST_ROW.search(self.head):
                self.head = self.head[: row.end()]
            self.fingerprint = fingerprint(self.head)
        return data
