"""The daemon's side of updates: start a check now and then, in a process of its own, and log what came of it."""

import logging
import random
import subprocess
import sys
import time
from pathlib import Path

from chameleon_sensor.bundle.shelf import Check, Shelf
from chameleon_sensor.errors import UserError

FIRST_CHECK_SECONDS = 300
RETRY_SECONDS = 1800  # after a failure that may pass by itself
CHILD_SECONDS = 3600
PASSING = ("unreachable", "stalled", "interrupted", "clock")

log = logging.getLogger(__name__)


class Schedule:
    def __init__(self, state: Path, url: str, trust: str | Path, channel: str, every_hours: float) -> None:
        self._shelf = Shelf(state)
        # -P: the working folder is no place to import from.
        self._command = [
            sys.executable,
            "-P",
            "-m",
            "chameleon_sensor.update.child",
            str(state),
            url,
            str(trust),
            channel,
        ]
        self._period = every_hours * 3600
        self._child: subprocess.Popen[bytes] | None = None
        self._due = time.monotonic() + random.uniform(0, min(self._period, FIRST_CHECK_SECONDS))

    def tick(self) -> None:
        """Never blocks, and never raises: no fault in updating may stop detection."""
        try:
            if self._child is None:
                if time.monotonic() >= self._due:
                    self._due = time.monotonic() + CHILD_SECONDS
                    self._child = subprocess.Popen(self._command, stdin=subprocess.DEVNULL)
            elif (status := self._child.poll()) is not None:
                self._child = None
                self._wait(self._period)
                self._report(status)
            elif time.monotonic() >= self._due:
                self._child.kill()
        except (UserError, OSError) as error:
            log.error("Model update failed (storage): %s", error)

    def close(self) -> None:
        if self._child is not None:
            self._child.terminate()
            try:
                self._child.wait(2)
            except subprocess.TimeoutExpired:
                self._child.kill()
                self._child.wait()
            self._child = None

    def _wait(self, seconds: float) -> None:
        self._due = time.monotonic() + seconds * random.uniform(0.75, 1.25)

    def _report(self, status: int) -> None:
        if status != 0:
            self._shelf.recover()
            self._shelf.record(Check(time.time(), "failed", "interrupted", f"the check ended with status {status}"))
        if (check := self._shelf.read().check) is None:
            return
        if check.cause is None:
            log.log(logging.DEBUG if check.outcome == "current" else logging.INFO, "Model update: %s", check.detail)
            return
        log.warning("Model update failed (%s): %s", check.cause, check.detail)
        if check.cause in PASSING:
            self._wait(min(self._period, RETRY_SECONDS))
