"""The bytes of a log, from a file or pipe that may be compressed, cut off or still growing."""

import contextlib
import zlib
from typing import Protocol

GZIP_MAGIC = b"\x1f\x8b"
GZIP_WINDOW = 16 + zlib.MAX_WBITS
INPUT_BYTES = 1 << 16


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Source:
    """The gzip module will not do here: it cannot go on when a file has grown, and drops rows that precede damage."""

    def __init__(self, file: Readable) -> None:
        self.file = file
        self.consumed = 0  # bytes taken from the file
        self.compressed: bool | None = None  # unknown until two bytes are there
        self.damaged = False
        self._input = b""
        self._inflater = zlib.decompressobj(GZIP_WINDOW)

    @property
    def whole(self) -> bool:
        """Whether the file may end where reading has come to."""
        return not self.damaged and (not self.compressed or self._inflater.eof)

    def read(self, size: int) -> bytes:
        """About `size` bytes; none if there are no more for now."""
        if self.compressed is None:
            self._input += self._take(len(GZIP_MAGIC) - len(self._input))
            if self._input in (b"", GZIP_MAGIC[:1]):
                return b""
            self.compressed = self._input == GZIP_MAGIC
        if not self.compressed:
            start, self._input = self._input, b""
            return start + self._take(size)
        pieces = []
        while size > 0 and not self.damaged:
            self._input = self._input or self._take(min(size, INPUT_BYTES))
            starved = not self._input
            pieces.append(self._inflate(size))
            size -= len(pieces[-1])
            if starved:
                break
        return b"".join(pieces)

    def _take(self, size: int) -> bytes:
        data = self.file.read(size) or b""
        self.consumed += len(data)
        return data

    def _inflate(self, size: int) -> bytes:
        if self._inflater.eof:  # files joined with cat, or padding
            self._input = self._input.lstrip(b"\0")
            if not self._input:
                return b""
            self._inflater = zlib.decompressobj(GZIP_WINDOW)
        before = self._inflater.copy()
        try:
            data = self._inflater.decompress(self._input, size)
        except zlib.error:
            self.damaged = True
            saved = bytearray()
            with contextlib.suppress(zlib.error):
                for at in range(len(self._input)):
                    saved += before.decompress(self._input[at : at + 1])
            return bytes(saved)
        self._input = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
        return data
