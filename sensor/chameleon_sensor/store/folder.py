"""The state folder: its files' names, its owner, and the lock that keeps a second daemon out."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chameleon_sensor.errors import UserError

STATE = "state.db"
DECISIONS = "decisions.db"
LOCK = "lock"
LIVE_SOCKET = "live.sock"
INCIDENT_SOCKET = "incidents.sock"
NOTICES = "notices.jsonl"

MAX_SOCKET_PATH = 100  # bytes; the kernel's limit is a little higher


def denied(state: Path) -> UserError:
    return UserError(f"{state}: permission denied; use sudo for the service's state, or give another folder as --state")


def make_folder(state: Path) -> None:
    try:
        state.mkdir(mode=0o750, parents=True, exist_ok=True)
    except PermissionError as error:
        raise denied(state) from error


def hand_over(path: Path) -> None:
    """Give a file or tree that root has made to the owner of the folder that it is in: the service must use it."""
    if os.geteuid() == 0:
        owner = path.parent.stat()
        for part in (path, *path.rglob("*")):
            os.chown(part, owner.st_uid, owner.st_gid, follow_symlinks=False)


@contextmanager
def sole_use(state: Path) -> Iterator[None]:
    """Hold the folder for one daemon. The kernel lets go when the process ends, however it ends."""
    make_folder(state)
    try:
        descriptor = os.open(state / LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o640)
    except PermissionError as error:
        raise denied(state) from error
    try:
        hand_over(state / LOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"another sensor is running on {state}; stop it, or give this one its own --state"
            ) from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """A name for a Unix socket that is short enough, however deep its folder lies."""
    if len(bytes(path.absolute())) <= MAX_SOCKET_PATH:
        yield str(path.absolute())
        return
    descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{path.name}"
    finally:
        os.close(descriptor)
