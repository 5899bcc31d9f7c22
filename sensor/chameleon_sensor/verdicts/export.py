"""Writes the owner's verdicts as labelled logs, in the layout of the trainer's feed."""

import gzip
import re
import socket
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import Struct

from chameleon_sensor.checks.log import log_file
from chameleon_sensor.files import sync
from chameleon_sensor.follow.places import rotated_logs
from chameleon_sensor.read.block import Block, Label, Rows
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_sensor.store.decisions import Outcome, Verdict
from chameleon_sensor.verdicts.labels import Labeller, is_device

PENDING_BYTES = 256 << 10


class Exported(Struct, frozen=True):
    id: str
    outcome: Outcome
    file: str | None  # None where the logs no longer hold the incident
    labelled: int
    rows: int


class _Draft:
    """One verdict's log. It grows by whole gzip members, so that no number of verdicts runs out of open files."""

    def __init__(self, verdict: Verdict, scratch: Path, history: float) -> None:
        self.labeller = Labeller(verdict)
        self.start = self.labeller.start - history
        self.path = scratch / f"conn.{verdict.incident.id}.log.gz"
        self.rows = self.labelled = 0
        self._pending = bytearray(format_header(labels=True, extras=True))

    def add(self, block: Block) -> None:
        times = block.rows["ts"]
        rows = block.rows[(times >= self.start) & (times < self.labeller.end)]
        if len(rows):
            self.rows += len(rows)
            self._pending += format_rows(Block(rows, block.names), labels=True, extras=True)
        if len(self._pending) > PENDING_BYTES:
            self._flush()

    def _flush(self) -> None:
        with self.path.open("ab") as file:
            file.write(gzip.compress(self._pending, compresslevel=3, mtime=0))
        self._pending.clear()

    def finish(self, folder: Path) -> Exported:
        """A file without the incident teaches nothing, and must not replace one from when the logs still held it."""
        verdict, target = self.labeller.verdict, folder / self.path.name
        if not self.labelled:
            return Exported(verdict.incident.id, verdict.outcome, None, 0, 0)
        self._flush()
        sync(self.path)
        folder.mkdir(parents=True, exist_ok=True)
        self.path.replace(target)
        return Exported(verdict.incident.id, verdict.outcome, str(target), self.labelled, self.rows)


def archived_logs(log: Path, verdicts: Iterable[Verdict], history: float) -> list[Path]:
    """The current log, and those of its archives that are not too old to matter."""
    log = log_file(log)
    since = min(Labeller(verdict).start for verdict in verdicts) - history
    paths = {log, *(name.path for name in rotated_logs(log, log, since))}
    whole = (path for path in paths if not (path.suffix == ".gz" and path.with_suffix("") in paths))
    return sorted(path for path in whole if path.is_file() and (path == log or path.stat().st_mtime >= since))


def export(verdicts: Iterable[Verdict], blocks: Iterable[Block], feed: Path, history: float) -> list[Exported]:
    """Each device is a site of the feed, and each verdict a file that starts `history` seconds before its incident."""
    feed.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export.", dir=feed) as scratch:
        devices: dict[str, list[_Draft]] = defaultdict(list)
        for verdict in verdicts:
            devices[verdict.incident.mac or verdict.incident.device].append(_Draft(verdict, Path(scratch), history))
        for block in blocks:
            first, last = block.rows["ts"].min(), block.rows["ts"].max()
            for drafts in devices.values():
                if due := [draft for draft in drafts if draft.start <= last and first < draft.labeller.end]:
                    _add(due, block)
        sites = {key: re.sub(r"[^\w.-]", "-", f"{socket.gethostname()}-{key}") for key in devices}
        return [draft.finish(feed / "unlabelled" / sites[key]) for key, drafts in devices.items() for draft in drafts]


def _add(drafts: list[_Draft], block: Block) -> None:
    """A device's files overlap, so each gets the labels of all its verdicts. The later verdict wins."""
    incidents = {draft.labeller.incident.device: draft.labeller.incident for draft in drafts}.values()
    ends = [is_device(block.rows, end, incident) for incident in incidents for end in ("orig", "resp")]
    rows: Rows = block.rows[np.logical_or.reduce(ends)]
    if not len(rows):
        return
    rows["label"] = Label.NONE
    for draft in drafts:
        marked = draft.labeller.mark(rows)
        rows["label"][marked] = draft.labeller.label
        draft.labelled += int(marked.sum())
    for draft in drafts:
        draft.add(Block(rows, block.names))
