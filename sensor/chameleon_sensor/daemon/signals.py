"""Signals as requests, which the loop takes up between two blocks."""

import signal
from collections.abc import Callable


class Signals:
    """Make it before anything slow: until then, either signal would end the process."""

    def __init__(self) -> None:
        self.stop = False
        self.reload = False
        self.wake: Callable[[], None] = lambda: None
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        if number == signal.SIGHUP:
            self.reload = True
        else:
            self.stop = True
        self.wake()
