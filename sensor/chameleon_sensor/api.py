"""Scoring from Python, as in a notebook."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.config.load import load_config
from chameleon_sensor.errors import UserError
from chameleon_sensor.pipeline import Pipeline, Scores, in_order
from chameleon_sensor.read.block import ROW, Block
from chameleon_sensor.read.frame import from_frame
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.parser import BLOCK_ROWS
from chameleon_sensor.read.report import Report
from chameleon_sensor.records.address import unpack
from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import Incident

__all__ = ["Device", "Incident", "Result", "UserError", "scan"]

Place = str | os.PathLike[str]
Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Result:
    incidents: list[Incident]  # by `detected_at`
    devices: list[Device]
    scores: Columns  # uid, device, anomaly and malicious, in the input's order; None and NaN where no end is local
    rejected: int  # bad lines that were skipped


def _blocks(source: Any, report: Report) -> Iterable[Block]:
    if not hasattr(source, "columns"):
        return read_logs(map(Path, [source] if isinstance(source, str | os.PathLike) else source), report)
    whole = from_frame(source, report)
    return (Block(whole.rows[at : at + BLOCK_ROWS], whole.names) for at in range(0, len(whole.rows), BLOCK_ROWS))


def _columns(scores: Scores) -> Columns:
    rows, outbound, local = scores.extracted.rows, scores.extracted.outbound, scores.extracted.local
    halves = (np.where(outbound, rows[f"orig_{half}"], rows[f"resp_{half}"]).tolist() for half in ("hi", "lo"))
    addresses = list(zip(*halves, strict=True))
    texts = {address: unpack(*address) for address in set(addresses)}
    devices = np.array([texts[address] for address in addresses], object)
    devices[~local] = None
    return {
        "uid": np.array([uid.decode() for uid in rows["uid"].tolist()], object),
        "device": devices,
        "anomaly": np.where(local, scores.anomaly, np.nan),
        "malicious": np.where(local, scores.malicious, np.nan),
    }


def scan(source: Place | Iterable[Place] | Any, *, model: Place | None = None, config: Place | None = None) -> Result:
    """Score conn logs, or a zat or pandas DataFrame of one, as `chameleon-sensor scan` does.

    A DataFrame's rows must be in the order of the log. Raises UserError for input that cannot be read.
    """
    policy = load_config(Path(config) if config else None).policy()
    pipeline, report = Pipeline(load_bundle(Path(model or STARTER)), policy), Report()
    parts = [_columns(pipeline.feed(block)) for block in _blocks(source, report)]
    parts = parts or [_columns(pipeline.feed(Block(np.zeros(0, ROW))))]
    scores = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Result(in_order(pipeline.incidents()), pipeline.devices(), scores, report.rejected)
