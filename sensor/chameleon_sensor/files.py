"""Writes that survive a power cut: a reader finds the old content or the new, never a part."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file's content, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or a new folder, and move it to `path` if the block succeeds."""
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    draft = scratch / path.name
    try:
        yield draft
        for part in (*draft.rglob("*"), draft):
            sync(part)
        draft.replace(path)
        sync(path.parent)
    finally:
        shutil.rmtree(scratch)


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    with staged(path) as draft:
        draft.write_bytes(content)
        draft.chmod(mode)
