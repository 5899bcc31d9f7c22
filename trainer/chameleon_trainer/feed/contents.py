"""What one file of the feed holds, whether it is a capture, a conn log or an intel log."""

import gzip
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import ROW, Mark, Rows
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.report import Report
from chameleon_trainer.feed import intel
from chameleon_trainer.feed.catalogue import MAX_CAPTURE_ROWS
from chameleon_trainer.feed.packets import holds_packets, is_compressed
from chameleon_trainer.feed.zeek import MISSING, Zeek

MAX_UNPACKED_BYTES = 16 << 30
MAX_INTEL_BYTES = 256 << 20
LOCALITY_SAMPLE = 20_000


@dataclass(frozen=True)
class Found:
    rows: Rows
    hits: NDArray[np.bool_]  # the rows that Zeek's own intel.log of this capture names
    note: str | None = None
    intel: bool = False


def read_file(path: Path, zeek: Zeek | None, scratch: Path, limit: int = MAX_CAPTURE_ROWS) -> Found:
    """UserError if it is useless."""
    if intel.is_intel(path):
        hits = intel.read_hits(_plain(path, scratch, MAX_INTEL_BYTES))[:limit]
        if not len(hits):
            raise UserError(f"{path} is an intel.log with no hit that names a connection")
        return Found(hits, np.ones(len(hits), bool), intel=True)
    notes, hits, log = [], np.zeros(0, ROW), path
    if holds_packets(path):
        if zeek is None:
            raise UserError(MISSING)
        logs, note = zeek.convert(_plain(path, scratch, MAX_UNPACKED_BYTES), scratch)
        notes, log = [note] if note else [], logs / "conn.log"
        if intel.is_intel(logs / "intel.log"):
            hits = intel.read_hits(logs / "intel.log")
        if not log.exists():
            raise UserError(f"Zeek found no connections in {path}")
    rows = _read_rows(log, limit, notes)
    if not len(rows):
        raise UserError(f"{path} holds no connections")
    if not Extractor().extract(rows[:: 1 + len(rows) // LOCALITY_SAMPLE]).local.any():
        _mark_device(rows, path)
        notes.append("no address is local, so the one in most connections counts as the device")
    return Found(rows, intel.match(rows, hits), "; ".join(notes) or None)


def _plain(path: Path, scratch: Path, limit: int) -> Path:
    """The file uncompressed; of an archive that is cut off, what there is."""
    if not is_compressed(path):
        return path
    plain = scratch / "unpacked"
    with gzip.open(path) as source, plain.open("wb") as target:
        try:
            while chunk := source.read1(1 << 16):
                if target.tell() > limit:
                    raise UserError(f"{path} unpacks to over {limit >> 20:,} MB; split it")
                target.write(chunk)
        except EOFError:
            pass
        except (gzip.BadGzipFile, zlib.error) as error:
            raise UserError(f"{path} is a damaged archive ({error})") from error
    return plain


def _read_rows(log: Path, limit: int, notes: list[str]) -> Rows:
    warnings: list[str] = []
    report = Report(warn=warnings.append)
    parts, count = [np.zeros(0, ROW)], 0
    for block in read_logs([log], report):
        parts.append(block.rows[: limit - count])
        count += len(block.rows)
        if count > limit:
            notes.append(f"only the first {limit:,} connections are kept")
            break
    if warnings:
        notes.append(f"{report.rejected:,} bad lines, first {warnings[0]}" if report.rejected else warnings[0])
    return np.concatenate(parts, dtype=ROW)


def _mark_device(rows: Rows, path: Path) -> None:
    """A capture of one host on a public address: Zeek cannot know that it is ours, but it is in most rows."""
    ends = [np.column_stack([rows[f"{end}_hi"], rows[f"{end}_lo"]]) for end in ("orig", "resp")]
    addresses, counts = np.unique(np.concatenate(ends), axis=0, return_counts=True)
    if counts.max() <= len(rows) / 2:
        raise UserError(f"{path} has no local address; run Zeek with the network in Site::local_nets")
    # Where two hosts only talk to each other, the device is the one that calls.
    device = max(addresses[counts == counts.max()], key=lambda address: (ends[0] == address).all(axis=1).sum())
    for name, end in zip(("local_orig", "local_resp"), ends, strict=True):
        rows[name] = np.where((end == device).all(axis=1), Mark.LOCAL, Mark.REMOTE)
