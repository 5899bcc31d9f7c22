"""Sleeps until the log may have changed."""

import queue
import time
from pathlib import Path

from watchdog.events import FileModifiedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

POLL_SECONDS = 0.5  # finds what no event tells: a new file, a swapped folder, a write over NFS
GATHER_SECONDS = 0.2  # the least time between looks, since a block costs the same for one row as for dozens
BUSY_EVENTS = 8  # so many between two looks cost more than polling does
BUSY_SECONDS = 10


class Waker(FileSystemEventHandler):
    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[bool] = queue.SimpleQueue()  # True ends a wait at once; safe in signal handlers
        self._events = 0
        self._observer: BaseObserver | None = None
        self._watched: tuple[Path, int] | None = None
        self._busy_until = self._last_look = 0.0

    def wake(self) -> None:
        self._calls.put(True)

    def on_modified(self, event: FileSystemEvent) -> None:
        self._events += 1
        if self._calls.empty():
            self._calls.put(False)

    def relieve(self) -> None:
        """Turns to polling for a while if the log is busy."""
        if self._events >= BUSY_EVENTS:
            self._busy_until = time.monotonic() + BUSY_SECONDS
            self.close()
        self._events = 0

    def wait(self, file: tuple[Path, int] | None, timeout: float) -> None:
        """`file` is the path and inode to watch."""
        busy = time.monotonic() < self._busy_until
        if not busy and file != self._watched:
            self._watch(file)
        deadline = time.monotonic() + min(timeout, GATHER_SECONDS if busy else POLL_SECONDS)
        try:
            while not self._calls.get(timeout=max(deadline - time.monotonic(), 0)):
                deadline = min(deadline, self._last_look + GATHER_SECONDS)
        except queue.Empty:
            pass
        self._last_look = time.monotonic()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._observer = self._watched = None

    def _watch(self, file: tuple[Path, int] | None) -> None:
        self.close()
        self._watched = file
        if file:
            try:
                observer = Observer()
                observer.schedule(self, str(file[0]), event_filter=[FileModifiedEvent])
                observer.start()
            except OSError:  # the file has just gone, or inotify's limit is reached; the poll is enough
                return
            self._observer = observer
