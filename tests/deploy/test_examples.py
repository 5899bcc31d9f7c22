"""Each shipped file, judged by the program that will read it."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.mark.parametrize("rules", sorted((ROOT / "deploy/prometheus").glob("*.rules.yml")), ids=lambda path: path.name)
def test_every_alert_passes_its_cases(tool, rules):
    cases = HERE / rules.with_suffix(".test.yml").name
    tool("promtool", "test", "rules", cases)
    assert set(re.findall(r"alert: (\w+)", rules.read_text())) <= set(re.findall(r"\w+", cases.read_text()))


def test_scrape_example(tool):
    assert "SUCCESS" in tool("promtool", "check", "config", "--syntax-only", "deploy/prometheus/prometheus.yml")


@pytest.mark.parametrize(
    ("alert", "receiver"),
    [("ChameleonDeviceSuspect", "owner"), ("ChameleonDeviceUnderAttack", "owner"), ("ChameleonSensorDown", "operator")],
)
def test_alertmanager_routes(tool, alert, receiver):
    config = "--config.file=deploy/prometheus/alertmanager.yml"
    assert tool("amtool", "config", "routes", "test", config, f"alertname={alert}").split()[0] == receiver


@pytest.mark.parametrize(("service", "exposure"), [("chameleon-sensor", 20), ("chameleon-trainer", 40)])
def test_services_are_hardened(tool, service, exposure):
    tool("systemd-analyze", "security", "--offline=true", f"--threshold={exposure}", f"systemd/{service}.service")


def test_systemd_understands_every_line(tool, tmp_path):
    for unit in (ROOT / "systemd").iterdir():
        (tmp_path / unit.name).write_text(re.sub(r"=/opt/\S+", "=/bin/true", unit.read_text()))
    assert tool("systemd-analyze", "verify", "--recursive-errors=no", *tmp_path.iterdir()) == ""


def test_installer_passes_shellcheck(tool):
    assert tool("shellcheck", "deploy/install.sh") == ""
