"""The file that the Zeek package follows, to bring incidents into notice.log."""

import os
import time
from pathlib import Path

import msgspec

from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.folder import NOTICES, hand_over

ROTATE_BYTES = 1 << 20
SETTLED_SECONDS = 5  # by then Zeek has read the last line, so the file can be moved
MAX_BYTES = 10 << 20


def append_notice(state: Path, incident: Incident) -> None:
    path = state / NOTICES
    _rotate(path)
    line = msgspec.json.encode(incident) + b"\n"
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o640)
    try:
        hand_over(path)
        size = os.fstat(descriptor).st_size
        if size and os.pread(descriptor, 1, size - 1) != b"\n":  # a full disk or a power cut left half a line
            line = b"\n" + line
        # One write, since Zeek takes whatever it finds for a whole line.
        if os.write(descriptor, line) < len(line):
            raise OSError(f"{path}: its disk is full")
    finally:
        os.close(descriptor)


def _rotate(path: Path) -> None:
    if path.exists():
        found = path.stat()
        settled = time.time() - found.st_mtime > SETTLED_SECONDS
        if found.st_size > (ROTATE_BYTES if settled else MAX_BYTES):
            path.replace(f"{path}.1")
