import pytest

from chameleon_sensor.follow.follower import Follower
from chameleon_sensor.follow.position import Position
from chameleon_sensor.read.report import Report
from tests.support.conn_lines import numbers
from tests.support.fake_zeek import FakeZeek


class Watcher:
    """A follower that can be stopped and started again, and all that it has read."""

    def __init__(self, log):
        self.log = log
        self.seen, self.said = [], []
        self.report = Report(warn=self.said.append)
        self.follower = Follower(log, None, self.report)
        self._earlier_gaps = 0

    @property
    def gaps(self):
        return self._earlier_gaps + self.follower.gaps

    def step(self):
        block = self.follower.read()
        self.seen += numbers(block.rows) if block else []
        return block

    def drain(self):
        for _ in range(2000):
            if self.step() is None:
                return self.seen
        raise AssertionError("the follower never comes to rest")

    def save(self):
        return self.follower.position and self.follower.position.encode(), len(self.seen)

    def restart(self, checkpoint=None):
        """Nothing is opened until the next read, so whatever happens before that happens while it is down."""
        position, count = checkpoint or self.save()
        self.follower.close()
        self._earlier_gaps = self.gaps
        del self.seen[count:]
        self.follower = Follower(self.log, position and Position.decode(position), self.report)


@pytest.fixture
def zeek(tmp_path):
    zeek = FakeZeek(tmp_path)
    yield zeek
    zeek.crash()


@pytest.fixture
def watch():
    made = []
    yield lambda log: made.append(Watcher(log)) or made[-1]
    for watcher in made:
        watcher.follower.close()


@pytest.fixture
def watcher(zeek, watch):
    return watch(zeek.log)
