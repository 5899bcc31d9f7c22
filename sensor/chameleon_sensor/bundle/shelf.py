"""The releases that a gateway has installed, and which of them is to run.

A release's folder is complete and on the disk before `shelf.json` names it, and never changes afterwards. So one
rename of that file is the whole swap, and a power cut leaves either the old model or the new.
"""

import fcntl
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from chameleon_sensor.bundle.manifest import MANIFEST, STARTER, read_manifest, read_model
from chameleon_sensor.errors import UserError
from chameleon_sensor.files import sync, write_atomically
from chameleon_sensor.store.folder import hand_over, make_folder

FORMAT = 1
KEPT = 4  # releases, so the owner can roll back three times before reaching the starter

Cause = Literal[
    "unreachable",
    "stalled",
    "oversized",
    "signature",
    "tampered",
    "older",
    "expired",
    "clock",
    "incompatible",
    "noisy",
    "damaged",
    "interrupted",
    "storage",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]

log = logging.getLogger(__name__)


class Release(Struct, frozen=True):
    version: str
    digest: Digest
    installed_at: float
    source: str
    channel: str
    trial: str  # what the trial on this gateway's logs showed, in words


class Check(Struct, frozen=True):
    at: float
    outcome: Literal["installed", "current", "blocked", "failed"]
    cause: Cause | None
    detail: str


class Contents(Struct):
    format: int = FORMAT
    releases: list[Release] = []  # the last one is current
    blocked: dict[Digest, str] = {}  # the versions that the owner rolled back
    check: Check | None = None
    last_success: float | None = None

    def record(self, check: Check) -> None:
        self.check = check
        if check.cause is None:
            self.last_success = check.at


def digest(bundle: Path) -> str:
    """A bundle's identity: the hash of its manifest, which holds the hashes of its other files."""
    return hashlib.sha256((bundle / MANIFEST).read_bytes()).hexdigest()


class Shelf:
    def __init__(self, state: Path) -> None:
        self.folder = state / "models"
        self._file = self.folder / "shelf.json"
        self._incoming = self.folder / "incoming"

    def read(self) -> Contents:
        remedy = f"delete {self.folder} and run `chameleon-sensor model update`"
        try:
            found = msgspec.json.decode(self._file.read_bytes(), type=dict)
            if found.get("format") != FORMAT:
                raise UserError(f"{self._file} has format {found.get('format')!r}, not {FORMAT}; upgrade, or {remedy}")
            return msgspec.convert(found, Contents)
        except FileNotFoundError:
            return Contents()
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UserError(f"{self._file} is damaged ({error}); {remedy}") from error

    def stamp(self) -> object:
        """A value that differs whenever the shelf has changed."""
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def path(self, release: Release) -> Path:
        return self.folder / "bundles" / release.digest

    def current(self) -> Path:
        try:
            releases = self.read().releases
        except UserError as error:
            log.error("Using the starter bundle: %s", error)
            return STARTER
        return self.path(releases[-1]) if releases else STARTER

    def intact(self, release: Release) -> bool:
        folder = self.path(release)
        try:
            for model in read_manifest(folder).models:
                read_model(folder, model)
        except UserError:
            return False
        return digest(folder) == release.digest

    def record(self, check: Check) -> None:
        with self._editing() as contents:
            contents.record(check)

    def install(self, bundle: Path, release: Release) -> None:
        """Move a verified bundle onto the shelf, and make it current."""
        for part in (*bundle.iterdir(), bundle):
            sync(part)
        with self._editing() as contents:
            target = self.path(release)
            target.parent.mkdir(exist_ok=True)
            if not self.intact(release):
                shutil.rmtree(target, ignore_errors=True)
                bundle.replace(target)
            sync(target.parent)
            others = [other for other in contents.releases if other.digest != release.digest]
            contents.releases = [*others, release][-KEPT:]
            contents.blocked.pop(release.digest, None)

    def remove(self, digests: Collection[str]) -> None:
        with self._editing() as contents:
            contents.releases = [release for release in contents.releases if release.digest not in digests]

    def reject(self, folder: Path, reason: str) -> None:
        """Give up a release that does not load. The next check downloads it again."""
        with self._editing() as contents:
            contents.releases = [release for release in contents.releases if self.path(release) != folder]
            contents.record(Check(time.time(), "failed", "damaged", reason))

    def roll_back(self) -> Release:
        """Block the current release and return it. The one before it becomes current."""
        with self._editing() as contents:
            if not contents.releases:
                raise UserError("the starter bundle is in use, and nothing came before it; there is nothing to undo")
            release = contents.releases.pop()
            contents.blocked[release.digest] = release.version
            contents.releases = [other for other in contents.releases if self.intact(other)]
        return release

    @contextmanager
    def checking(self) -> Iterator[Path]:
        """Hold the right to check for updates, and yield a folder for downloads. It outlives only a crash."""
        with self._locked("check.lock"):
            self._note_interruption()
            self._incoming.mkdir()
            sync(self.folder)
            try:
                yield self._incoming
            finally:
                shutil.rmtree(self._incoming)

    def recover(self) -> None:
        """Record a check that a kill or a power cut ended, if there was one."""
        if self._incoming.exists():
            with suppress(BlockingIOError), self._locked("check.lock", fcntl.LOCK_NB):
                self._note_interruption()

    def _note_interruption(self) -> None:
        if self._incoming.exists():
            detail = "the last check was cut short by a power cut or a kill; the next one starts afresh"
            log.warning("Model update failed (interrupted): %s", detail)
            self.record(Check(time.time(), "failed", "interrupted", detail))
            shutil.rmtree(self._incoming)

    @contextmanager
    def _locked(self, name: str, flags: int = 0) -> Iterator[None]:
        make_folder(self.folder.parent)
        self.folder.mkdir(exist_ok=True)
        descriptor = os.open(self.folder / name, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o640)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
            yield
        finally:
            os.close(descriptor)
            self._hand_over()

    def _hand_over(self) -> None:
        with suppress(FileNotFoundError):  # another process is tidying up, and will hand over after that
            hand_over(self.folder)

    @contextmanager
    def _editing(self) -> Iterator[Contents]:
        with self._locked("shelf.lock"):
            contents = self.read()
            before = msgspec.json.encode(contents)
            yield contents
            if (after := msgspec.json.encode(contents)) != before:
                self._hand_over()
                write_atomically(self._file, after)
            named = {self.path(release) for release in contents.releases}
            for stray in {*self.folder.glob("bundles/*"), *self.folder.glob(".shelf.json.*")} - named:
                shutil.rmtree(stray)
