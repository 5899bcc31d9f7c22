"""Keeps the figures of the status record: is input arriving, does the sensor keep up, and can it see the network?"""

import os
import time
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from chameleon_sensor.checks.log import check_clock, check_log
from chameleon_sensor.checks.networks import check_networks
from chameleon_sensor.checks.traffic import TrafficWatch
from chameleon_sensor.follow.follower import Follower, State
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.store.status import Part, Status


class Vitals:
    def __init__(self, before: Status, log: Path, model: str) -> None:
        """`before` is the status at the checkpoint from which this run starts."""
        self.traffic = TrafficWatch()
        self._status = Status(
            running=True,
            pid=os.getpid(),
            version=version("chameleon-ids"),
            started_at=time.time(),
            log=str(log),
            model=model,
            last_line_at=before.last_line_at,
            last_connection_at=before.last_connection_at,
            checkpoint_at=before.checkpoint_at,
            hidden=before.hidden,
        )
        self._lines = 0
        self._rows = 0
        self._behind_since: float | None = None

    def describe(self, **fields: Any) -> None:
        self._status = replace(self._status, **fields)

    def note(self, follower: Follower) -> None:
        """Copy the follower's figures, once all that it has handed over is scored."""
        report = follower.report
        lines = report.rows + report.rejected + report.passed_over
        if lines != self._lines:
            self.describe(last_line_at=time.time())
        if report.rows != self._rows:
            self.describe(last_connection_at=time.time())
        self._lines, self._rows = lines, report.rows
        self._behind_since = (self._behind_since or time.monotonic()) if follower.lag else None
        self.describe(
            waiting=follower.reason if follower.state is State.WAITING else None,
            lag_bytes=follower.lag,
            rejected_lines=report.rejected,
            last_rejection=report.last_problem,
            gaps=follower.gaps,
        )

    def status(self, pipeline: Pipeline, faults: dict[Part, str]) -> Status:
        known, tally, now = self._status, pipeline.tally(), time.time()
        return replace(
            known,
            written_at=now,
            clock=pipeline.clock,
            lag_seconds=time.monotonic() - self._behind_since if self._behind_since else 0,
            connections=tally.connections,
            no_local_end=tally.no_local_end,
            likely_prefix=tally.likely_prefix,
            devices=tally.devices,
            on_probation=tally.on_probation,
            hidden=dict(Counter(known.hidden) + Counter(pipeline.hidden())),
            faults=faults,
            findings=[
                *check_log(Path(known.log), now),
                check_clock(pipeline.clock, known.last_connection_at, now, lagging=bool(known.lag_bytes)),
                *self.traffic.findings(),
                check_networks(tally.connections, tally.no_local_end, tally.likely_prefix, known.configured.networks),
            ],
        )
