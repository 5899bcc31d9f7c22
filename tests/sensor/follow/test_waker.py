"""With the poll turned off, so that only the thing under test can end a wait before its timeout."""

import signal
import threading
import time
from contextlib import closing

import pytest

from chameleon_sensor.follow import waker as module

TIMEOUT = 20


@pytest.fixture
def waker(monkeypatch):
    monkeypatch.setattr(module, "POLL_SECONDS", TIMEOUT)
    with closing(module.Waker()) as waker:
        yield waker


def woken(waker, action, file=None):
    waker.wait(file, 0)
    start = time.monotonic()
    threading.Timer(0.05, action).start()
    waker.wait(file, TIMEOUT)
    return time.monotonic() - start < TIMEOUT


def test_by_a_write(waker, tmp_path):
    (log := tmp_path / "conn.log").touch()
    assert woken(waker, lambda: log.write_text("x"), (log, 1))


def test_by_a_thread_even_if_the_file_cannot_be_watched(waker, tmp_path):
    assert woken(waker, waker.wake, (tmp_path / "gone", 1))


def test_by_a_signal(waker):
    before = signal.signal(signal.SIGUSR1, lambda *_: waker.wake())
    try:
        assert woken(waker, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1))
    finally:
        signal.signal(signal.SIGUSR1, before)
