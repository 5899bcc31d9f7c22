"""How the daemon is doing, and the devices that it knows: from the daemon, or else from its last checkpoint."""

from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from chameleon_sensor.records.device import Device
from chameleon_sensor.records.finding import Finding
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.store.live import Question, ask
from chameleon_sensor.store.schema import STATE_DATABASE, get_latest

Part = Literal["checkpoint", "config", "model", "decisions", "notify", "notices"]
PARTS: tuple[Part, ...] = get_args(Part)


class Status(Struct, frozen=True, kw_only=True):
    """Times are seconds since 1970 by the wall clock, and counts are since `started_at`, unless a comment differs."""

    running: bool = False
    pid: int = 0
    version: str = ""
    started_at: float = 0
    written_at: float = 0
    config: str | None = None  # the file's path
    configured: Policy = Policy()  # the file's networks, scopes and rules
    listen: str = ""
    log: str = ""
    waiting: str | None = None  # why there is no log to read
    last_line_at: float = 0  # readable or not; 0 if there has been none
    last_connection_at: float = 0
    clock: float = 0  # the log's
    lag_bytes: int = 0
    lag_seconds: float = 0  # for how long the sensor has been behind without a break
    connections: int = 0
    rejected_lines: int = 0
    last_rejection: str | None = None
    gaps: int = 0  # how often lines were gone before they could be read
    no_local_end: int = 0
    likely_prefix: str | None = None
    devices: int = 0
    on_probation: int = 0
    model: str = ""
    checkpoint_at: float = 0
    hidden: dict[str, int] = {}  # by rule, the suspicious connections that it has hidden, over all runs
    faults: dict[Part, str] = {}  # what is failing now, and why
    findings: list[Finding] = []  # the checks on whether it can see the network


def read_status(state: Path) -> Status | None:
    """None if no sensor has ever run on this folder."""
    return _read(state, "status", Status)


def read_devices(state: Path) -> list[Device]:
    return _read(state, "devices", list[Device]) or []


def _read[T](state: Path, question: Question, answer: type[T]) -> T | None:
    if (live := ask(state, question, answer)) is not None:
        return live
    with STATE_DATABASE.reading(state) as connection:
        stored = get_latest(connection, question)
        return None if stored is None else msgspec.json.decode(stored, type=answer)
