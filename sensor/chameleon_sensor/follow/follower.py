"""Every complete line of a live log, once, through rotations, restarts of Zeek and restarts of the sensor."""

import contextlib
import os
import time
from enum import StrEnum
from pathlib import Path
from typing import Self

from chameleon_sensor.follow.archives import OWN_FAULTS, Unsettled, is_fresh
from chameleon_sensor.follow.cursor import Cursor
from chameleon_sensor.follow.logfile import LogFile, Mistaken, Rewritten, fingerprint
from chameleon_sensor.follow.position import Position
from chameleon_sensor.follow.trail import Trail
from chameleon_sensor.follow.waker import Waker
from chameleon_sensor.present.text import printable
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.report import Report

ROTATION_SECONDS = 3  # Zeek makes the new log only with its next row, so a short wait is worth no warning
SEARCH_SECONDS = 10  # between searches of the archives, once there has been no log for as long
BEHIND_BYTES = 1 << 18


class State(StrEnum):
    WAITING = "waiting"
    FOLLOWING = "following"
    CATCHING_UP = "catching up"


class Follower:
    """One thread calls everything but `wake`. Store `position` together with whatever was made of the blocks."""

    def __init__(self, path: Path, position: Position | None = None, report: Report | None = None) -> None:
        self.report = report or Report()
        self.state = State.WAITING
        self.reason: str | None = None  # why it cannot go on
        self.lag = 0  # bytes on disk
        self.rotations = self.gaps = 0
        self._cursor = Cursor(position, self.report)
        log = path.absolute()
        if position and position.log == bytes(log / "conn.log"):  # a folder, which need not be there just now
            log /= "conn.log"
        self._trail = Trail(log, self.report)
        self._waker = Waker()
        self._live = False  # whether the open file was last seen under the log's own name
        self._progressed = self._searched = time.monotonic()
        self._warned: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def position(self) -> Position | None:
        """Just after the last block returned; None until a log has been seen."""
        return self._cursor.position

    def close(self) -> None:
        self._waker.close()
        self._cursor.release()

    def wake(self) -> None:
        """Ends a `wait`, from any thread or a signal handler."""
        self._waker.wake()

    def wait(self, timeout: float) -> None:
        """Until the log may have changed, and half a second at most."""
        file = self._cursor.file if self._live else None
        self._waker.wait((file.real_path, file.status.st_ino) if file else None, timeout)

    def read(self) -> Block | None:
        """The next rows, or None if there are none for now. An empty block means: call again."""
        self._waker.relieve()
        try:
            if block := self._step():
                self._progressed = time.monotonic()
                self._measure()
        except Unsettled, Rewritten:
            return self._cursor.nothing()
        except OSError as error:
            self._pause(f"cannot read {error.filename or self._trail.log}: {error.strerror}")
            return None
        return block

    def _step(self) -> Block | None:
        file = self._cursor.file
        if file and self.position and not file.fingerprint and self._at_path(file):
            file.restat()
            if file.unread and self._trail.overtaken(self.position):
                self._cursor.release()
        if block := self._read_on():
            return block
        if not (file := self._cursor.file) or not self.position:
            return self._search()

        self._live = self._at_path(file)
        if self._live:
            if file.seeking:
                self._cursor.fall_back()
            self.state, self.reason, self.lag = State.FOLLOWING, None, 0
            return None
        if not (file.source.whole or file.source.damaged):
            if not file.restat().st_nlink:
                self._cursor.release()  # the compression failed, and may be done again
            elif is_fresh(file.status):
                self._pause(f"{file.path} is still being compressed", State.CATCHING_UP)
                return None
        if self._cursor.file and self._trail.queue:
            return self._advance(self.position, self._trail.open_next())
        return self._search()

    def _at_path(self, file: LogFile) -> bool:
        try:
            return os.path.samestat(file.status, self._trail.log.stat())
        except OSError:
            return False

    def _read_on(self) -> Block | None:
        if not (file := self._cursor.file):
            return None
        try:
            return self._cursor.read()
        except Rewritten as error:
            if isinstance(error, Mistaken) or file.path == self._trail.log:
                self._trail.ruled_out.add(file.status.st_ino)
        except OSError as error:
            if error.errno in OWN_FAULTS or self._at_path(file):
                raise
            self.report.say(f"cannot read {file.path}: {error.strerror}")
            self._trail.ruled_out.add(file.status.st_ino)
        self._cursor.release()
        return self._cursor.nothing()

    def _search(self) -> Block | None:
        live, why_not = self._trail.open_live()
        block, awaited = None, None
        try:
            now = time.monotonic()
            due = now - self._progressed < SEARCH_SECONDS or now - self._searched >= SEARCH_SECONDS
            if due or (live and (live.head or not self.position)):
                self._searched = now
                block, awaited = self._choose(live)
        finally:
            if live and live is not self._cursor.file:
                live.close()
        if block:
            return block
        if awaited:
            self._pause(f"{awaited} is still being compressed", State.CATCHING_UP)
        elif why_not:
            self._pause(why_not)
        else:
            self.state, self.reason, self.lag = State.FOLLOWING, None, 0
        return None

    def _choose(self, live: LogFile | None) -> tuple[Block | None, Path | None]:
        """A block if there is a file to go on with; else any archive that is worth waiting for."""
        position, trail = self.position, self._trail
        if position:
            trail.look(position, live)
            found = trail.replacement(position, live) if self._cursor.file else trail.find(position, live)
            if found:
                self._cursor.resume(position, trail.log, found)
                return self._cursor.nothing(), None
        if not position or position.log != bytes(trail.log):
            if not live:
                return None, None
            self._cursor.begin(trail.log, live, trail.baseline(live), layout=trail.layout_for(live))
            return self._cursor.nothing(), None
        if awaited := trail.awaited(position, holding=self._cursor.file is not None):
            trail.queue.clear()
            return None, awaited
        if trail.queue:
            return self._advance(position, trail.open_next()), None
        return self._advance(position, live) if live and live.head else None, None

    def _advance(self, position: Position, successor: LogFile) -> Block:
        with contextlib.ExitStack() as unless_used:
            unless_used.callback(successor.close)
            if block := self._read_on():  # rows written just before the successor was
                return block
            left = self._cursor.file
            date = left.restat().st_mtime if left else time.time()
            unless_used.pop_all()

        # With no row read, a log that starts the same is the same log, or as good as.
        again = not left and not fingerprint(position.head) and successor.head.startswith(position.head)
        joined = successor.hole == position.hole + position.offset > 0  # copytruncate keeps the writer's place
        self.rotations += not again or bool(self._trail.queue)
        if not joined and (gap := self._trail.gap(position, left, successor, again)):
            self.gaps += 1
            self.report.say(gap)
        block = self._cursor.finish() if left and left.source.whole and not joined else self._cursor.nothing()
        self._cursor.begin(self._trail.log, successor, self._trail.leave(position, date), joined=joined)
        return block

    def _measure(self) -> None:
        self.lag = 0
        if file := self._cursor.file:
            self._live = self._at_path(file)
            with contextlib.suppress(OSError):  # the block in hand must be returned, whatever happens here
                file.restat()
                self.lag = file.unread + sum(archive.status.st_size for archive in self._trail.queue)
                self.lag += 0 if self._live else self._trail.log.stat().st_size
        self.state = State.FOLLOWING if self._live and self.lag < BEHIND_BYTES else State.CATCHING_UP
        self.reason = self._warned = None

    def _pause(self, reason: str, state: State = State.WAITING) -> None:
        self.state, self.reason = state, printable(reason)
        if state is State.WAITING:
            self.lag = 0
        rotating = self._cursor.file is not None and time.monotonic() - self._progressed < ROTATION_SECONDS
        if reason != self._warned and not rotating:
            self._warned = reason
            self.report.say(f"{reason}; waiting")
