"""What reading has come to so far, and where its warnings go."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from chameleon_sensor.present.text import printable

BURST = 20  # bad lines reported at once
SECONDS_APART = 60  # and after those


@dataclass
class Report:
    warn: Callable[[str], None] = field(default=logging.getLogger("chameleon_sensor.read").warning)
    rows: int = 0
    rejected: int = 0
    passed_over: int = 0  # rows of other kinds of log
    files: int = 0
    bytes_read: int = 0  # as on disk, so before decompression
    bytes_total: int = 0  # pipes add nothing
    last_problem: str | None = None
    _allowance: float = field(default=BURST, repr=False)
    _checked: float = field(default_factory=time.monotonic, repr=False)

    def say(self, message: str) -> None:
        self.warn(printable(message))

    def room(self) -> int:
        """How many bad lines may be reported now."""
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + (now - self._checked) / SECONDS_APART)
        self._checked = now
        return int(self._allowance)

    def bad_line(self, message: str) -> None:
        self._allowance -= 1
        self.last_problem = printable(message)
        more = " (further bad lines are counted, and one a minute is shown)" if self._allowance < 1 else ""
        self.warn(self.last_problem + more)
