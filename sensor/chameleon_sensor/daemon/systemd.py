"""What the daemon tells systemd: its readiness, its pulse, and log lines with their priority."""

import logging
import os
import socket
import sys
import time
from contextlib import suppress

from chameleon_sensor.present.text import printable

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class Supervisor:
    """The sd_notify protocol. Outside systemd it does nothing."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")  # children must not speak for the daemon
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._pulse_seconds = int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6 / 4
        self._pulse_due = 0.0

    def tell(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    def pulse(self) -> None:
        """Call this from the scoring loop only, so that systemd restarts a sensor that has stopped scoring."""
        if self._pulse_seconds and time.monotonic() >= self._pulse_due:
            self._pulse_due = time.monotonic() + self._pulse_seconds
            self.tell("WATCHDOG=1")


class _Formatter(logging.Formatter):
    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def formatMessage(self, record: logging.LogRecord) -> str:
        if self._journal:  # it adds the time itself
            return f"<{_PRIORITIES.get(record.levelno, 3)}>{printable(record.message)}"
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname.lower()}: {printable(record.message)}"


def start_logging() -> None:
    stream = os.fstat(sys.stderr.fileno())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("chameleon_sensor").setLevel(logging.INFO)
