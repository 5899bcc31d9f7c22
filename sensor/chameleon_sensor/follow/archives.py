"""The rotated logs that there are now, each known by its content, in the order in which they were written."""

import contextlib
import errno
import os
import time
from pathlib import Path
from typing import NamedTuple

from chameleon_sensor.follow.logfile import LogFile, Rewritten
from chameleon_sensor.follow.places import Name, rotated_logs
from chameleon_sensor.follow.position import REMEMBERED, Ledger
from chameleon_sensor.read.report import Report

PATIENCE_SECONDS = 60  # an incomplete archive that has not grown for so long never will
OWN_FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # they pass, and say nothing about the file


class Unsettled(Exception):
    """A file moved while the archives were being listed."""


class Archive(NamedTuple):
    name: Name
    status: os.stat_result
    fingerprint: str | None
    compressed: bool
    unfinished: bool  # too little of it can be read to tell which log it is

    @property
    def date(self) -> float:
        return self.status.st_mtime if self.name.start is None else self.name.start

    def open(self) -> LogFile:
        try:
            file = LogFile(self.name.path)
        except FileNotFoundError, Rewritten:
            raise Unsettled from None
        if file.fingerprint != self.fingerprint:
            file.close()
            raise Unsettled
        return file


def is_fresh(status: os.stat_result) -> bool:
    return abs(time.time() - status.st_mtime) < PATIENCE_SECONDS


def in_order(archives: list[Archive]) -> list[Archive]:
    """One copy of each log, oldest first. A plain copy is whole, where a compressed one may not be yet."""
    by_worth = sorted(archives, key=lambda archive: (not archive.compressed, archive.status.st_size))
    logs = list({archive.fingerprint: archive for archive in by_worth if archive.fingerprint}.values())
    logs.sort(key=lambda archive: (archive.status.st_mtime_ns, -(archive.name.number or 0), archive.date))
    if all(archive.name.start is not None for archive in logs):
        logs.sort(key=lambda archive: archive.date)
    elif all(archive.name.number is not None for archive in logs):
        logs.sort(key=lambda archive: -(archive.name.number or 0))
    return logs


def awaited(archives: list[Archive]) -> list[Archive]:
    """Those being compressed that cannot be told yet, and whose plain original is not there to read instead."""
    known = [archive.name for archive in archives if archive.fingerprint]
    return [
        archive
        for archive in archives
        if archive.compressed and archive.unfinished and is_fresh(archive.status)
        if not any(
            name.path == archive.name.path.with_suffix("") or (name.start and name.start == archive.name.start)
            for name in known
        )
    ]


class Archives:
    def __init__(self, log: Path, report: Report) -> None:
        self.log = log
        self._report = report
        self._seen: dict[tuple[Path, int, int, int], Archive] = {}

    def look(self, earlier: Path, ledger: Ledger | None) -> list[Archive]:
        """Those past the ledger's horizon; with no ledger, enough of the newest to start one."""
        names, again = (list(rotated_logs(self.log, earlier, ledger.horizon if ledger else None)) for _ in range(2))
        if names != again:  # one search can miss a file that moves from a folder still to come to one already done
            raise Unsettled
        dated = []
        for name in names:
            if ledger and name.start is not None and ledger.covers(name.start):
                continue
            try:
                status = name.path.stat()
            except OSError as error:
                if isinstance(error, FileNotFoundError) and not name.path.is_symlink():
                    raise Unsettled from None
                continue
            archive = Archive(name, status, None, False, False)
            if not (ledger and ledger.covers(archive.date)):
                dated.append(archive)

        seen = {}
        fingerprints = set()
        for archive in sorted(dated, key=lambda archive: -archive.date):
            key = (archive.name.path, archive.status.st_ino, archive.status.st_size, archive.status.st_ctime_ns)
            seen[key] = self._seen.get(key) or self._identify(archive)
            fingerprints.add(seen[key].fingerprint)
            if not ledger and len(fingerprints - {None}) > REMEMBERED + 1:
                break
        self._seen = seen
        return list(seen.values())

    def _identify(self, archive: Archive) -> Archive:
        try:
            with contextlib.closing(LogFile(archive.name.path)) as file:
                compressed = bool(file.source.compressed) or file.path.suffix == ".gz"
                whole = file.source.compressed is not None and file.source.whole
                unfinished = compressed and not whole and not file.fingerprint
                return Archive(archive.name, file.status, file.fingerprint, compressed, unfinished)
        except FileNotFoundError, Rewritten:
            raise Unsettled from None
        except OSError as error:
            if error.errno in OWN_FAULTS:
                raise
            self._report.say(f"cannot read the archive {archive.name.path}: {error.strerror}")
            return archive._replace(unfinished=True)
