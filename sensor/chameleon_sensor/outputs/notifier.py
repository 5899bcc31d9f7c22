"""Messages through Apprise. Each destination has its own queue, which is stored with the incidents until it is sent."""

import hashlib
import importlib.util
import subprocess
import sys
import time
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from chameleon_sensor.config.settings import Notify
from chameleon_sensor.errors import UserError
from chameleon_sensor.outputs.sentence import sentence, subject
from chameleon_sensor.present.text import SHORT_ID
from chameleon_sensor.records.incident import SEVERITIES, Incident

BURST = 3  # messages that may follow each other at once
MAX_WAITING = 1000  # incidents in a queue; beyond that they are only counted
SPELLED_OUT = 5  # incidents in one message
MAX_LINE = 600
FIRST_RETRY_SECONDS = 5
LAST_RETRY_SECONDS = 900

# Chat services make mentions, links and tags of these, and a device chooses its own name.
_INERT = str.maketrans({mark: chr(ord(mark) + 0xFEE0) for mark in "@<>[]`"})


class Entry(Struct, frozen=True):
    rank: int  # its severity's place in SEVERITIES
    subject: str
    line: str


class Queue(Struct):
    waiting: dict[str, Entry] = {}  # by incident id
    more: int = 0
    paid_until: float = 0  # each message costs a share of the hour, and a few may be sent on credit


@dataclass
class Delivery:
    destination: str
    entries: dict[str, Entry]
    more: int
    child: subprocess.Popen[bytes]


def require_apprise(settings: Notify) -> None:
    if settings.urls and importlib.util.find_spec("apprise") is None:
        raise UserError("[notify] needs Apprise; run pip install '.[notify]' in a clone, or remove the urls")


class Notifier:
    def __init__(self, stored: bytes) -> None:
        self.sent = 0
        self._queues = msgspec.json.decode(stored or b"{}", type=dict[str, Queue])
        self._encoded: bytes | None = stored
        self._settings = Notify()
        self._urls: dict[str, str] = {}  # by a hash, since a URL may hold a password and must not be stored
        self._failures: dict[str, tuple[int, float, str]] = {}  # how many in a row, when to try again, and the cause
        self._delivery: Delivery | None = None

    def configure(self, settings: Notify) -> None:
        self._settings = settings
        self._urls = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in settings.urls}
        # A new URL takes over from one that was removed: the owner may just have mended a typing error.
        removed = [queue for key, queue in self._queues.items() if key not in self._urls]
        inherited = {key: entry for queue in removed for key, entry in queue.waiting.items()}
        self._queues = {key: self._queues.get(key) or Queue(dict(inherited)) for key in self._urls}
        self._failures = {key: (0, 0, cause) for key, (_, _, cause) in self._failures.items() if key in self._urls}
        self._encoded = None

    def add(self, incident: Incident) -> None:
        rank = SEVERITIES.index(incident.severity)
        if rank < SEVERITIES.index(self._settings.severity):
            return
        entry = Entry(rank, subject(incident)[:MAX_LINE], sentence(incident)[:MAX_LINE])
        for queue in self._queues.values():
            if incident.id in queue.waiting or len(queue.waiting) < MAX_WAITING:
                queue.waiting[incident.id] = entry
            else:
                queue.more += 1
            self._encoded = None

    @property
    def pending(self) -> int:
        return sum(len(queue.waiting) + queue.more for queue in self._queues.values())

    @property
    def problem(self) -> str | None:
        return "; ".join(cause for _, _, cause in self._failures.values()) or None

    def encode(self) -> bytes:
        if self._encoded is None:
            self._encoded = msgspec.json.encode(self._queues) if self._queues else b""
        return self._encoded

    def tick(self) -> None:
        """Never blocks. One child runs at a time, to keep within a gateway's memory."""
        if self._delivery and self._delivery.child.poll() is not None:
            self._finish(self._delivery)
        if self._delivery is None and (due := [key for key in self._queues if self._is_due(key)]):
            self._start(min(due, key=lambda key: self._failures.get(key, (0, 0))[1]))

    def close(self) -> None:
        """Give a running child a moment. If that is not enough, its message stays in the queue."""
        if self._delivery:
            try:
                self._delivery.child.wait(2)
            except subprocess.TimeoutExpired:
                self._delivery.child.kill()
            self._finish(self._delivery)

    def _is_due(self, destination: str) -> bool:
        queue, now, cost = self._queues[destination], time.time(), 3600 / self._settings.per_hour
        queue.paid_until = min(queue.paid_until, now + BURST * cost)  # the clock may have been set back
        rested = time.monotonic() >= self._failures.get(destination, (0, 0))[1]
        return bool(queue.waiting) and rested and queue.paid_until <= now + (BURST - 1) * cost

    def _start(self, destination: str) -> None:
        queue = self._queues[destination]
        request = msgspec.json.encode({"url": self._urls[destination], **_compose(queue)})
        command = [sys.executable, "-P", "-m", "chameleon_sensor.outputs.courier"]
        try:
            # The URL goes through a pipe, since every user can read a command line.
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            self._delivery = Delivery(destination, dict(queue.waiting), queue.more, child)
            assert child.stdin
            child.stdin.write(request + b"\n")
        except OSError as error:
            self._fail(destination, str(error))

    def _finish(self, delivery: Delivery) -> None:
        self._delivery = None
        said = delivery.child.communicate()[0].decode(errors="replace").strip()
        if (queue := self._queues.get(delivery.destination)) is None:
            return
        if delivery.child.returncode:
            self._fail(delivery.destination, said or "it gave no answer in time")
            return
        queue.waiting = {key: entry for key, entry in queue.waiting.items() if delivery.entries.get(key) != entry}
        queue.more -= min(delivery.more, queue.more)
        queue.paid_until = max(queue.paid_until, time.time()) + 3600 / self._settings.per_hour
        self._failures.pop(delivery.destination, None)
        self._encoded = None
        self.sent += 1

    def _fail(self, destination: str, cause: str) -> None:
        failures = self._failures.get(destination, (0,))[0]
        pause = min(FIRST_RETRY_SECONDS * 2 ** min(failures, 10), LAST_RETRY_SECONDS)
        number = list(self._urls).index(destination) + 1
        self._failures[destination] = (failures + 1, time.monotonic() + pause, f"URL {number}: {cause}")


def _compose(queue: Queue) -> dict[str, str]:
    worst_first = sorted(queue.waiting.items(), key=lambda item: -item[1].rank)
    key, worst = worst_first[0]
    total = len(worst_first) + queue.more
    lines = [entry.line for _, entry in worst_first[:SPELLED_OUT]]
    if total > len(lines):
        lines.append(f"And {total - len(lines):,} more; chameleon-sensor incidents lists them.")
    lines.append(f"For details, run: chameleon-sensor explain {key[:SHORT_ID]}")
    title = f"Chameleon: {worst.subject}" + (f", and {total - 1:,} more" if total > 1 else "")
    kind = ("info", "warning", "failure")[worst.rank]
    return {"title": title.translate(_INERT), "body": "\n".join(lines).translate(_INERT), "kind": kind}
