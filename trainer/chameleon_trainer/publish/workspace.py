"""What every part of the work folder needs: versioned JSON files, locks, and a sweep after a kill."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import write_atomically

FORMAT = 1


class Stored(msgspec.Struct, kw_only=True):
    """A record that is a file. Every field has a default, which stands until the file exists."""

    format: int = FORMAT


def load[Record: Stored](file: Path, kind: type[Record]) -> Record:
    try:
        content = file.read_bytes()
        if (found := msgspec.json.decode(content, type=Stored).format) != FORMAT:
            raise UserError(f"{file} has format {found}, and this trainer reads {FORMAT}; upgrade the trainer")
        return msgspec.json.decode(content, type=kind)
    except FileNotFoundError:
        return kind()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{file} is damaged ({error}); restore the work folder from a backup") from error


def save(file: Path, record: Stored) -> None:
    write_atomically(file, msgspec.json.format(msgspec.json.encode(record)))


@contextmanager
def locked(file: Path, busy: str | None = None) -> Iterator[None]:
    """Wait for the lock; or, given `busy`, refuse with that message. It ends with the process."""
    with file.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | (fcntl.LOCK_NB if busy else 0))
        except BlockingIOError as error:
            raise UserError(busy) from error
        yield


def sweep(folder: Path, name: str = "*") -> None:
    """Remove the drafts that `files.staged` leaves when its process is killed."""
    for draft in folder.glob(f".{name}.????????"):
        if draft.is_dir():
            shutil.rmtree(draft)
