"""Tries a downloaded bundle beside the current one, on the gateway's latest connections."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.checks.log import log_file
from chameleon_sensor.errors import UserError
from chameleon_sensor.follow.places import rotated_logs
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.present.text import count
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.report import Report
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.update.refusal import Refused
from chameleon_sensor.update.site import Site

ROWS = 200_000
FILES = 48  # two days of hourly logs


def allowance(devices: int) -> int:
    """How many more alerts a new model may raise. Some must be allowed, or it could never find an infection."""
    return min(20, max(2, devices // 5))


def _latest_files(log: Path) -> list[Path]:
    """Newest first."""
    written = {}
    for name in rotated_logs(log, log, None):
        with suppress(OSError):
            written[name.path] = name.path.stat().st_mtime
    whole = [path for path in written if not (path.suffix == ".gz" and path.with_suffix("") in written)]
    return [log, *sorted(whole, key=written.__getitem__, reverse=True)[:FILES]]


def _latest_blocks(log: Path) -> list[Block]:
    if log.exists() and not os.access(log, os.R_OK):
        raise Refused("storage", f"{log} cannot be read for the trial; run this as a user who may read Zeek's logs")
    blocks: list[Block] = []
    room = ROWS
    for file in _latest_files(log):
        tail: deque[Block] = deque()
        with suppress(UserError):  # it was rotated just now, or has no rows yet
            for block in read_logs([file] if file.is_file() else [], Report(warn=lambda _: None)):
                tail.append(block)
                room -= len(block.rows)
                while room + len(tail[0].rows) <= 0:
                    room += len(tail.popleft().rows)
        blocks[:0] = tail
        if room <= 0:
            break
    return blocks


def _alerts(bundle: Bundle, policy: Policy, blocks: list[Block]) -> tuple[int, int]:
    """How many incidents alert, among how many devices."""
    pipeline = Pipeline(bundle, policy)
    for block in blocks:
        pipeline.feed(block)
    return len({incident.id for incident in pipeline.incidents() if incident.alerts}), pipeline.tally().devices


def try_out(candidate: Path, current: Path, site: Site, waiver: str | None) -> str:
    """What the trial showed. UserError if the candidate cannot run here; Refused if it is too noisy."""
    bundle = load_bundle(candidate)
    if waiver:
        return f"skipped, {waiver}"
    if not (blocks := _latest_blocks(log_file(site.log))):
        return "skipped, there are no logs yet"
    after, devices = _alerts(bundle, site.policy, blocks)
    before, _ = _alerts(load_bundle(current), site.policy, blocks)
    rows = count(sum(len(block.rows) for block in blocks), "connection")
    result = f"{count(after, 'alert')} on the latest {rows}, where the model before it raises {before}"
    if after - before > allowance(devices):
        remedy = "if they are real, install it with `chameleon-sensor model update --force`"
        raise Refused("noisy", f"release {bundle.manifest.version} would raise {result}; {remedy}")
    return result
