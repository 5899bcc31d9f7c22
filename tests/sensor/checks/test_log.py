import os
from pathlib import Path

import pytest

from chameleon_sensor.checks.log import check_clock, check_log
from chameleon_sensor.checks.networks import check_networks
from tests.support.records import CLOCK


def failed(findings):
    assert all(finding.fix for finding in findings if not finding.ok)
    return [finding.name for finding in findings if not finding.ok]


@pytest.mark.parametrize(("age", "faults"), [(5, []), (1700, []), (1900, ["stalled"])])
def test_a_log_must_grow(tmp_path, age, faults):
    (tmp_path / "conn.log").touch()
    os.utime(tmp_path / "conn.log", (CLOCK - age, CLOCK - age))
    assert failed(check_log(tmp_path, CLOCK)) == faults


def test_a_missing_log(tmp_path):
    assert failed(check_log(tmp_path / "conn.log", CLOCK)) == ["log"]


def test_a_closed_folder_is_named(tmp_path, monkeypatch):
    (tmp_path / "spool").mkdir(0o000)
    user = os.geteuid()
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    os.seteuid(user or 65534)  # root may read anything
    try:
        findings = check_log(Path("spool/conn.log"), CLOCK)
    finally:
        os.seteuid(user)
        (tmp_path / "spool").chmod(0o700)
    assert failed(findings) == ["permission"]
    assert findings[1].detail.endswith("spool.")


@pytest.mark.parametrize(
    ("log_clock", "written", "now", "lagging", "ok"),
    [
        (CLOCK - 60, CLOCK, CLOCK, False, True),
        (CLOCK - 9e4, CLOCK - 9e4, CLOCK, False, True),  # stalled, which is another fault
        (CLOCK - 9e4, CLOCK, CLOCK, True, True),
        (CLOCK - 9e4, CLOCK, CLOCK, False, False),
        (CLOCK + 3600, CLOCK, CLOCK, False, False),
        (500, 500, 500, False, False),  # a Pi that started without a network
    ],
)
def test_clock(log_clock, written, now, lagging, ok):
    assert check_clock(log_clock, written, now, lagging=lagging).ok == ok


def test_a_network_that_is_left_out_is_named_until_it_is_configured():
    assert 'local_networks = ["2001:db8::/64"]' in check_networks(1000, 300, "2001:db8::/64", ()).fix
    assert check_networks(1000, 300, "2001:db8::/64", ("10.0.0.0/8", "2001:db8::/56")).ok
    assert check_networks(1000, 3, "2001:db8::/64", ()).ok
