import json
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "zeek-scripts"


@pytest.fixture(scope="session")
def zeek_command():
    if not shutil.which("zeek"):
        pytest.skip("needs Zeek 8.0 or newer on the PATH")
    return lambda pcap, *more: ["zeek", "-C", "-D", "-r", str(pcap), str(SCRIPTS), "LogAscii::use_json=T", *more]


@pytest.fixture(scope="session")
def conn_rows(zeek_command, tmp_path_factory):
    """Runs Zeek with the package on a capture, and gives the rows of its conn.log."""

    def run(pcap, *more):
        folder = tmp_path_factory.mktemp("zeek")
        result = subprocess.run(zeek_command(pcap, *more), cwd=folder, capture_output=True, text=True, timeout=120)
        assert (result.returncode, result.stderr) == (0, "")
        assert not (folder / "reporter.log").exists()
        return [json.loads(line) for line in (folder / "conn.log").read_text().splitlines()]

    return run
