"""Which file to read next: the one that a position is in, wherever it has gone, and then each later one."""

import contextlib
import os
from collections import deque
from datetime import datetime
from pathlib import Path

from chameleon_sensor.follow.archives import Archive, Archives, Unsettled, awaited, in_order
from chameleon_sensor.follow.logfile import LogFile, Rewritten, fingerprint
from chameleon_sensor.follow.places import DAY, strays
from chameleon_sensor.follow.position import Ledger, Position
from chameleon_sensor.read.layout import Layout
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report

ROTATION_SLACK_SECONDS = 60


class Trail:
    def __init__(self, log: Path, report: Report) -> None:
        self.log = log
        self.archives: list[Archive] = []  # as of the last look
        self.queue: deque[Archive] = deque()  # those still to read
        self.ruled_out: set[int] = set()  # inodes that start as the position's file does, but are not it
        self._finder = Archives(log, report)

    def open_live(self) -> tuple[LogFile | None, str | None]:
        """The file under the log's own name, or why there is none."""
        try:
            if self.log.is_dir():
                self.log = self._finder.log = self.log / "conn.log"
            return LogFile(self.log), None
        except FileNotFoundError:
            return None, f"{self.log} does not exist yet"
        except OSError as error:
            return None, f"cannot read {self.log}: {error.strerror}"

    def baseline(self, live: LogFile) -> Ledger:
        """For a first start, which leaves all that is archived unread."""
        self.queue.clear()
        self.archives = self._finder.look(live.real_path, None)
        others = (archive for archive in self.archives if archive.fingerprint != live.fingerprint)
        return Ledger().adding({archive.fingerprint: archive.date for archive in others if archive.fingerprint})

    def layout_for(self, live: LogFile) -> Layout:
        """For a first start. After copytruncate, only an archive has the header."""
        for archive in reversed(in_order(self.archives) if live.hole or not live.head.startswith(b"#") else []):
            parser = Parser(Report(warn=lambda _: None), "")
            with contextlib.closing(archive.open()) as file:
                parser.feed(file.head)
            if parser.layout.columns:
                return parser.layout
        return Layout()

    def look(self, position: Position, live: LogFile | None) -> None:
        """`live` must be opened first: if it is rotated meanwhile, it is then among the archives, not missed."""
        self.queue.clear()
        self.archives = self._finder.look(Path(os.fsdecode(position.file)), position.ledger)
        done = {*position.ledger.dates, fingerprint(position.head)}
        copies = self.copies(position)
        for archive in in_order([archive for archive in self.archives if archive.fingerprint not in done]):
            if copies and archive.date < copies[0].date - DAY and archive.status.st_mtime < copies[0].status.st_mtime:
                continue  # an old one that has only now come to light
            if live and archive.fingerprint == live.fingerprint:  # a copy that copytruncate is making, perhaps
                break
            self.queue.append(archive)

    def overtaken(self, position: Position) -> bool:
        """Whether a log that had no row yet was filled, archived and emptied unseen, which its content cannot show."""
        with contextlib.closing(LogFile(self.log)) as live:
            self.look(position, live)
        return bool(self.queue)

    def copies(self, position: Position) -> list[Archive]:
        own = fingerprint(position.head)
        return [archive for archive in self.archives if own and archive.fingerprint == own]

    def find(self, position: Position, live: LogFile | None) -> LogFile | None:
        """The file that the position is in."""
        own = fingerprint(position.head)
        if not own:
            return None
        copies = in_order([copy for copy in self.copies(position) if copy.status.st_ino not in self.ruled_out])
        may_be_live = live and live.fingerprint == own and live.status.st_ino not in self.ruled_out
        if live and may_be_live and (live.status.st_ino == position.inode or not copies):
            self.queue.clear()
            return live
        if copies:
            return copies[0].open()
        for path in strays(Path(os.fsdecode(position.file)), position.inode) if position.log == bytes(self.log) else ():
            with contextlib.suppress(OSError, Rewritten):
                file = LogFile(path)
                if file.fingerprint == own and file.status.st_ino not in self.ruled_out:
                    return file
                file.close()
        return None

    def replacement(self, position: Position, live: LogFile | None) -> LogFile | None:
        """The live file, if it is a longer copy of the one just read, as rsync and editors leave."""
        same = live and live.fingerprint and live.fingerprint == fingerprint(position.head)
        if not live or not same or live.status.st_size < position.offset or live.status.st_ino in self.ruled_out:
            return None
        return self.find(position, live) if live.status.st_ino == position.inode or not self.copies(position) else None

    def awaited(self, position: Position, holding: bool) -> Path | None:
        """An archive that must come further before anybody can say what is next."""
        unknown = awaited(self.archives)
        if holding and len(unknown) == 1 and not any(copy.compressed for copy in self.copies(position)):
            return None  # it is the file that was just read
        return unknown[0].name.path if unknown else None

    def open_next(self) -> LogFile:
        try:
            return self.queue[0].open()
        except Unsettled, OSError:
            self.queue.clear()
            raise

    def gap(self, position: Position, left: LogFile | None, successor: LogFile, again: bool) -> str | None:
        """What is lost between the position and the successor. `left` is the position's file, if read to its end."""
        where = f"line {position.line} of {os.fsdecode(position.file)}"
        if left and not left.source.whole:
            return f"lines are lost after {where}: the archive is cut off or damaged"
        if position.head and (missing := successor.hole - position.hole - position.offset) > 0:
            return f"{missing} bytes are lost after {where}: the log was truncated, and no copy has them"
        if not (left or again or position.closed or (self.queue and not fingerprint(position.head))):
            return (
                f"any lines after {where} are lost: that log was overwritten or removed, and no archive of it is there"
            )
        if span := self.uncovered(position):
            return f"no archive covers {span}: it was removed, or Zeek logged nothing then"
        return None

    def uncovered(self, position: Position) -> str | None:
        """The time between the position's archive and the next, if zeekctl's names show one."""
        end = max((copy.name.end for copy in self.copies(position) if copy.name.end), default=None)
        start = self.queue[0].name.start if self.queue else None
        if not end or not start or start - end < ROTATION_SLACK_SECONDS:
            return None
        if any(end <= archive.date < start and not archive.unfinished for archive in self.archives):
            return None  # one that has no rows
        return f"{datetime.fromtimestamp(end)} to {datetime.fromtimestamp(start)}"

    def leave(self, position: Position, date: float) -> Ledger:
        """Passes on to the next file, and gives the ledger with the position's own in it."""
        own = fingerprint(position.head)
        dates = {own: date} if own else {}
        for archive in self.archives:
            if archive.fingerprint and (archive.fingerprint == own or archive.fingerprint in position.ledger.dates):
                dates[archive.fingerprint] = archive.date
        self.ruled_out.clear()
        if self.queue:
            self.queue.popleft()
        return position.ledger.adding(dates)
