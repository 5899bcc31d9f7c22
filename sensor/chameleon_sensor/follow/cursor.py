"""The open file, the parser and the position, kept in step."""

import os
from pathlib import Path

from msgspec.structs import replace

from chameleon_sensor.follow.logfile import LogFile
from chameleon_sensor.follow.position import Ledger, Position
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.layout import Layout
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report


class Cursor:
    def __init__(self, position: Position | None, report: Report) -> None:
        self.position = position
        self.file: LogFile | None = None  # the position's own, if it is open
        self._parser = Parser(report, "")
        if position:
            self._parser = Parser(report, "", position.layout, position.line, position.pending)

    def nothing(self) -> Block:
        return self._parser.feed(b"")

    def release(self) -> None:
        if self.file:
            self.file.close()
        self.file = None

    def resume(self, position: Position, log: Path, file: LogFile) -> None:
        self.release()
        self.file, self._parser.name = file, str(file.path)
        self.position = replace(position, log=os.fsencode(log), file=bytes(file.real_path), inode=file.status.st_ino)
        file.seek(position.offset, position.tail)

    def finish(self) -> Block:
        """The last line of a file that was read to its end, if that has no newline."""
        return self._parser.finish()

    def begin(
        self, log: Path, file: LogFile, ledger: Ledger, *, joined: bool = False, layout: Layout | None = None
    ) -> None:
        """Turns to the top of a file. If it is `joined` to the last one, it may start with the rest of a line."""
        self.release()
        self.file = file
        self._parser.layout = layout or self._parser.layout
        self._parser.begin(str(file.path))
        if not joined:
            self._parser.pending = b""
        start = Position(log=bytes(log), file=bytes(file.real_path), inode=file.status.st_ino, head=b"", ledger=ledger)
        self._note(start, file)

    def read(self) -> Block | None:
        """None at the end of what the file has now."""
        if not (self.file and self.position) or (data := self.file.read(self._parser.appetite)) is None:
            return None
        block = self._parser.feed(data)
        if data:
            self._note(self.position, self.file)
        return block

    def fall_back(self) -> None:
        """Goes on from the end of a file that a power cut has left shorter than the position."""
        if self.file and self.position:
            self.file.stop_seeking()
            self._parser.pending = b""
            self._note(self.position, self.file)

    def _note(self, position: Position, file: LogFile) -> None:
        self.position = replace(
            position,
            head=file.head,
            hole=file.hole,
            offset=file.offset,
            tail=file.tail,
            line=self._parser.line,
            pending=self._parser.pending,
            layout=self._parser.layout,
        )
