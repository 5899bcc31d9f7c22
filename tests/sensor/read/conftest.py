import pytest

from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.report import Report


@pytest.fixture
def said():
    return []


@pytest.fixture
def report(said):
    return Report(warn=said.append)


@pytest.fixture
def read(tmp_path, report):
    """Reads these bytes as a file."""

    def read(data):
        (tmp_path / "conn.log").write_bytes(data)
        return read_all([tmp_path / "conn.log"], report)

    return read
