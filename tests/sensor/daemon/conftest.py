import pytest

from tests.support.daemon import Daemon
from tests.support.fake_zeek import FakeZeek


@pytest.fixture
def zeek(tmp_path):
    zeek = FakeZeek(tmp_path)
    yield zeek
    zeek.close()


@pytest.fixture
def daemon(tmp_path, zeek):
    with Daemon(tmp_path, zeek.log) as daemon:
        yield daemon
