"""What is failing while the daemon carries on. Each fault is logged when it begins and ends, and shown in between."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from chameleon_sensor.errors import UserError
from chameleon_sensor.store.status import Part

CONSEQUENCES: dict[Part, str] = {
    "checkpoint": "Cannot save the state, so it is held in memory and the log must be kept",
    "config": "Keeping the running configuration",
    "model": "Passing over a model that does not load",
    "decisions": "Keeping the allow rules, verdicts and names that were last read",
    "notify": "A notification failed, and will be tried again",
    "notices": "Cannot pass incidents to Zeek's notice.log for now",
}

log = logging.getLogger(__name__)


class Faults:
    def __init__(self) -> None:
        self.current: dict[Part, str] = {}  # replaced and never changed, so any thread may read it

    def report(self, part: Part, cause: str | None) -> None:
        """None says that the part works."""
        if cause == self.current.get(part):
            return
        others = {other: text for other, text in self.current.items() if other != part}
        if cause is None:
            log.info("The %s fault is over", part)
            self.current = others
        else:
            log.error("%s: %s", CONSEQUENCES[part], cause)
            self.current = {**others, part: cause}

    @contextmanager
    def surviving(self, part: Part) -> Iterator[None]:
        """Report how the block went, in place of raising."""
        try:
            yield
        except (UserError, OSError) as error:
            self.report(part, str(error))
        else:
            self.report(part, None)
