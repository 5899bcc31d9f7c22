import shutil
import subprocess

import pytest

from chameleon_sensor.follow.follower import Follower
from chameleon_sensor.read.logs import read_all


@pytest.mark.skipif(not shutil.which("zeek"), reason="needs zeek on the PATH")
def test_catches_up_through_zeeks_own_rotations(shared, tmp_path):
    (tmp_path / "conn.log").touch()
    with Follower(tmp_path) as follower:
        follower.read()
    pcap = shared / "data/pcaps/hue-bridge.pcap"
    zeek = ["zeek", "-C", "-r", pcap, "Log::default_rotation_interval=10sec"]
    subprocess.run(zeek, cwd=tmp_path, check=True, capture_output=True)
    logs = sorted(tmp_path.glob("conn*.log"))  # the dated ones, then conn.log
    assert len(logs) > 2
    with Follower(tmp_path, follower.position) as follower:
        uids = [uid for block in iter(follower.read, None) for uid in block.rows["uid"]]
    assert uids == [uid for log in logs for uid in read_all([log]).rows["uid"]]
    assert follower.gaps == 0
