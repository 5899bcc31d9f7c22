"""What a round leaves behind: a report that says why, and metrics for node-exporter."""

from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import Struct, field
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from chameleon_sensor.files import write_atomically
from chameleon_trainer.feed.intake import Summary
from chameleon_trainer.publish.workspace import Stored, save, sweep

KEPT_REPORTS = 400

Outcome = Literal["published", "refused", "unchanged"]


class Condition(Struct, frozen=True):
    """One of the gate's."""

    name: str
    met: bool
    detail: str


class Attempt(Struct, frozen=True):
    candidate: str
    gate: list[Condition]

    @property
    def unmet(self) -> list[Condition]:
        return [condition for condition in self.gate if not condition.met]


class Member(Struct, frozen=True):
    path: str
    content: str
    rows: int
    held_out: bool


class Report(Stored):
    started_at: float = 0
    seconds: float = 0
    outcome: Outcome | None = None  # None if the round failed
    reason: str = ""
    live: str | None = None  # the version that is live afterwards
    files: Summary = field(default_factory=Summary)
    dataset_version: int = 0
    dataset_rows: int = 0
    added: list[Member] = field(default_factory=list)  # the captures that are new in this version
    labels: dict[str, int] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)  # by site
    labeller: dict[str, Any] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)


class Progress(Stored):
    """What one round tells the next."""

    judged: tuple[int, int, float] | None = None  # the data set's version, seed and effort of the last candidate
    running: bool = False
    failed: bool = False
    last_success: float = 0


def write_report(work: Path, name: str, report: Report) -> Path:
    folder = work / "reports"
    folder.mkdir(mode=0o700, exist_ok=True)
    save(folder / f"{name}.json", report)
    sweep(folder)
    for old in sorted(folder.glob("*.json"))[:-KEPT_REPORTS]:
        old.unlink()
    return folder / f"{name}.json"


def write_metrics(file: Path, report: Report, progress: Progress, expires: dict[str, float]) -> None:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"chameleon_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: dict[str, float]) -> None:
        family = Gauge(f"chameleon_{name}", meaning, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    gauge("round_last_start_timestamp_seconds", "When the latest round started.", report.started_at)
    gauge("round_last_success_timestamp_seconds", "When a round last ended well; 0 if never.", progress.last_success)
    gauge("round_running", "1 from a round's start until its end.", progress.running)
    gauge("round_failed", "1 after a round that failed or was killed, until one ends well.", progress.failed)
    gauge("round_duration_seconds", "How long the latest round took.", report.seconds)
    outcomes: dict[str, float] = {outcome: outcome == report.outcome for outcome in get_args(Outcome)}
    gauges("round_outcome", "1 for what the latest round came to.", "outcome", outcomes)
    files: dict[str, float] = {state: len(getattr(report.files, state)) for state in ("taken", "waiting", "set_aside")}
    gauges("feed_files", "Files that the latest round took, left waiting or found set aside.", "state", files)
    gauge("dataset_rows", "Connections in the data set.", report.dataset_rows)
    gauges("repository_role_expiry_timestamp_seconds", "When the role's signature expires.", "role", expires)
    sweep(file.parent, file.name)
    write_atomically(file, generate_latest(registry))
