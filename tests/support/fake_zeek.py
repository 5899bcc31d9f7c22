"""Writes a conn.log as Zeek does, and rotates it as Zeek, zeekctl, zeek-archiver and logrotate do."""

import gzip
import os
import random
import time
from datetime import datetime

from chameleon_sensor.read.write import format_header

HEADER = format_header()
HOUR = 3600


class FakeZeek:
    """Each log spans one hour of a made-up clock, which gives the names and modification times of its archives."""

    ROTATIONS = ("rename", "zeekctl", "slow gzip", "spool swap", "symlink swap", "copytruncate", "log-queue")

    def __init__(self, folder, *, header=HEADER, seed=0):
        self.header = header
        self.random = random.Random(seed)
        self.logs = folder / "logs"
        self.spool = folder / "spool" / "zeek"
        self.log = self.logs / "current" / "conn.log"
        self.archives = []
        self._file = None
        self._opened = (time.time() // HOUR - 2000) * HOUR
        self._half_line = False
        self.spool.mkdir(parents=True)
        self.logs.mkdir()
        self.log.parent.symlink_to(self.spool)

    def write(self, data):
        """Whole lines, or a part of one. As with Zeek, the file appears with the first."""
        if not self._file:
            self._file = (self.spool / "conn.log").open("wb", buffering=0)
            data = self.header + data
        self._file.write(data)
        self._half_line = not data.endswith(b"\n")

    def close(self):
        if self._file and self.header and not self._half_line:
            self._file.write(b"#close\t2027-01-01-00-00-00\n")
        self.crash()

    def crash(self):
        """Stops with no #close. The next write truncates the log, as a restart of bare Zeek does."""
        if self._file:
            self._file.close()
        self._file = None

    def restart(self):
        """Lines that were not read yet are lost."""
        self.close()
        self.write(b"")

    def rotate(self, how):
        for _ in self.rotating(how):
            pass

    def rotating(self, how):
        """Yields at each moment of the rotation at which a reader could see something else."""
        assert how in self.ROTATIONS
        live = self.spool / "conn.log"
        if not live.exists():
            return
        start, end = datetime.fromtimestamp(self._opened), datetime.fromtimestamp(self._opened + HOUR)
        self._opened += HOUR
        if how == "copytruncate":
            copy = self._archived(self.spool / f"conn.log-{start:%Y%m%d%H}", live.read_bytes())
            yield
            os.truncate(live, 0)
            self.archives.append(copy)
            return

        self.close()
        yield
        rotated = live.rename(self.spool / f"conn.{start:%F-%H-%M-%S}.log")
        os.utime(rotated, (self._opened, self._opened))
        yield
        if how == "rename":
            self.archives.append(rotated)
            return
        if how == "log-queue":
            queue = self.spool.parent / "log-queue"
            queue.mkdir(exist_ok=True)
            rotated = rotated.rename(queue / f"conn__{start:%F-%H-%M-%S}__{end:%F-%H-%M-%S}__.log")
        elif how in ("spool swap", "symlink swap"):
            rotated = yield from self._swapping(how, rotated)
        yield

        archive = self.logs / f"{start:%F}" / f"conn.{start:%T}-{end:%T}.log.gz"
        archive.parent.mkdir(exist_ok=True)
        packed = gzip.compress(rotated.read_bytes(), 1)
        cuts = sorted([0, *self.random.choices(range(len(packed)), k=2)]) if how == "slow gzip" else []
        with archive.open("wb", buffering=0) as file:
            for cut in cuts:
                file.write(packed[file.tell() : cut])
                yield
            file.write(packed[file.tell() :])
        os.utime(archive, (self._opened, self._opened))
        self.archives.append(archive)
        yield
        rotated.unlink()

    def play(self, lines, rotations=ROTATIONS, chance=0.15):
        """Writes the lines in random pieces, with random rotations that lose none. Yields after each step."""
        lines = list(lines)
        most = max(len(lines) // 15, 3)
        while lines:
            count = self.random.randint(1, most)
            data, lines = b"".join(lines[:count]), lines[count:]
            if self.random.random() < 0.3:
                cut = self.random.randrange(1, len(data))
                self.write(data[:cut])
                data = data[cut:]
                yield
            self.write(data)
            yield
            if self.random.random() < chance:
                yield from self.rotating(self.random.choice(rotations))
                yield

    def _archived(self, path, data):
        path.write_bytes(data)
        os.utime(path, (self._opened, self._opened))
        return path

    def _swapping(self, how, rotated):
        """Zeek is stopped. Its folder, and the archives that are still in it, make way for a new one."""
        old = self.spool
        moved = old.parent / "tmp" / f"post-terminate-logger-{self._opened:.0f}"
        moved.parent.mkdir(exist_ok=True)
        old.rename(moved)
        self.archives = [moved / path.name if path.parent == old else path for path in self.archives]
        yield
        if how == "symlink swap":
            self.spool = old.with_name(f"zeek-{self._opened:.0f}")
            (self.logs / ".next").symlink_to(self.spool)
            (self.logs / ".next").replace(self.log.parent)
            yield
        self.spool.mkdir()
        return moved / rotated.name
