"""How far reading has come, in a form that outlives the process and any renaming of the log."""

from typing import Annotated

import msgspec

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.layout import Layout

VERSION = 1
REMEMBERED = 48  # two days of hourly logs

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


class Ledger(msgspec.Struct, frozen=True):
    """The logs that need no reading: the newest by fingerprint, with their dates, and all up to the horizon."""

    dates: dict[str, float] = {}
    horizon: float | None = None

    def covers(self, date: float) -> bool:
        return self.horizon is not None and date <= self.horizon

    def adding(self, dates: dict[str, float]) -> Ledger:
        newest = sorted((self.dates | dates).items(), key=lambda entry: entry[1], reverse=True)
        horizon = self.horizon
        if len(newest) > REMEMBERED and not self.covers(newest[REMEMBERED][1]):
            horizon = newest[REMEMBERED][1]
        return Ledger(dict(newest[:REMEMBERED]), horizon)


class Versioned(msgspec.Struct, frozen=True):
    version: int = VERSION


class Position(Versioned, frozen=True, kw_only=True):
    log: bytes  # the path that is followed
    file: bytes  # the real path of the file being read, when it was opened
    inode: int
    head: bytes  # its start, up to the end of its first row: what it is known by
    hole: Count = 0  # the NULs before that
    offset: Count = 0  # the bytes read after those, decompressed
    tail: bytes = b""  # the last of these bytes
    line: Count = 0  # this and the next two are the parser's state
    pending: bytes = b""
    layout: Layout = Layout()
    ledger: Ledger = Ledger()

    @property
    def closed(self) -> bool:
        """Whether Zeek's own end of the file was read."""
        return self.tail.rstrip().rpartition(b"\n")[2].startswith(b"#close")

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> Position:
        try:
            version = msgspec.json.decode(data, type=Versioned).version
            if version == VERSION:
                return msgspec.json.decode(data, type=cls)
        except ValueError as error:
            raise UserError(f"The stored log position is damaged ({error}); move the state folder aside.") from None
        raise UserError(
            f"The stored log position has version {version}, but this sensor reads version {VERSION}; "
            "install the sensor that wrote it, or move the state folder aside."
        )
