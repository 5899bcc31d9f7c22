"""Just enough of the two capture formats to know one, and to find where a cut-off one last was whole."""

import gzip
import struct
import zlib
from pathlib import Path

PCAPNG = b"\x0a\x0d\x0d\x0a"
PCAP_ORDER = {b"\xd4\xc3\xb2\xa1": "<", b"\x4d\x3c\xb2\xa1": "<", b"\xa1\xb2\xc3\xd4": ">", b"\xa1\xb2\x3c\x4d": ">"}
MAX_RECORD_BYTES = 16 << 20


def is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def first_bytes(path: Path, count: int) -> bytes:
    """The beginning of a file's content, through gzip; nothing if it cannot be read."""
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            return file.read(count)
    except OSError, EOFError, zlib.error:
        return b""


def holds_packets(path: Path) -> bool:
    return first_bytes(path, 4) in (PCAPNG, *PCAP_ORDER)


def whole_length(path: Path) -> int:
    """The length of the file's longest beginning that ends with a complete record."""
    size = path.stat().st_size
    with path.open("rb") as file:
        order = PCAP_ORDER.get(file.read(4))
        blocks = order is None
        end = 0 if blocks else min(24, size)
        while True:
            file.seek(end)
            if len(header := file.read(12)) < 12:
                return end
            if not blocks:
                length = 16 + struct.unpack_from(f"{order}I", header, 8)[0]
            else:
                if header[:4] == PCAPNG:  # each section states its own byte order
                    order = "<" if header[8] == 0x4D else ">"
                length = struct.unpack_from(f"{order}I", header, 4)[0]
            if not 12 <= length <= min(MAX_RECORD_BYTES, size - end):
                return end
            end += length
