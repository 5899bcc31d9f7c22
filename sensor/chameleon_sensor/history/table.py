"""Fixed-size tables of C records, and their changes as bytes.

Every record starts with a 32-bit stamp: the second, on history's clock, at which it was last written.
That is all it takes to find what changed since a checkpoint.
"""

import mmap
import zlib
from collections.abc import Iterable, Iterator, Mapping

import msgspec
import numpy as np

from chameleon_sensor.errors import UserError

FORMAT = 1
_PIECE_BYTES = 1 << 19  # how much of a table is copied at a time


class Table:
    def __init__(self, count: int, size: int) -> None:
        # Anonymous pages cost no memory until they are written, so a small network uses little of the maximum.
        pages = mmap.mmap(-1, count * size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        self.records = np.frombuffer(pages, np.uint8).reshape(count, size)
        self.stamps = self.records[:, :4].view(np.uint32)[:, 0]
        self.address: int = self.records.ctypes.data


class _Piece(msgspec.Struct, array_like=True):
    table: str
    size: int
    content: bytes  # compressed: the records' numbers, then the records, transposed so that like bytes lie together


class _Changes(msgspec.Struct, array_like=True):
    format: int
    pieces: msgspec.Raw


def _pieces(name: str, table: Table, since: int) -> Iterator[_Piece]:
    size = table.records.shape[1]
    changed = np.flatnonzero(table.stamps >= max(since, 1)).astype("<u4")
    step = max(1, _PIECE_BYTES // size)
    for start in range(0, len(changed), step):
        numbers = changed[start : start + step]
        yield _Piece(name, size, zlib.compress(numbers.tobytes() + table.records[numbers].T.tobytes(), 3))


def save(tables: Mapping[str, Table], since: int) -> bytes:
    """The records that were written at or after `since`."""
    pieces = [piece for name, table in tables.items() for piece in _pieces(name, table, since)]
    return msgspec.msgpack.encode((FORMAT, pieces))


def _apply(piece: _Piece, table: Table) -> None:
    content = zlib.decompress(piece.content)
    count = len(content) // (4 + piece.size)
    records = np.frombuffer(content, np.uint8, offset=4 * count).reshape(piece.size, count)
    table.records[np.frombuffer(content, "<u4", count)] = records.T


def load(tables: Mapping[str, Table], saved: Iterable[bytes]) -> None:
    for blob in saved:
        try:
            changes = msgspec.msgpack.decode(blob, type=_Changes)
            if changes.format != FORMAT:
                raise UserError(
                    f"the saved history has format {changes.format}, and this sensor reads {FORMAT}; upgrade the sensor"
                )
            for piece in msgspec.msgpack.decode(changes.pieces, type=list[_Piece]):
                _apply(piece, tables[piece.table])
        except (msgspec.DecodeError, zlib.error, LookupError, ValueError) as error:
            raise UserError(f"the saved history is damaged ({error}); move the state folder aside") from error
