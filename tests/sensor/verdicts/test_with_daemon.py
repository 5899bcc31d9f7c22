"""The owner's decisions, against a real `chameleon-sensor run` and a simulated camera."""

import numpy as np
import pytest

from chameleon_sensor.read.block import Block, Label
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_trainer.simulate.attacks import attack
from chameleon_trainer.simulate.devices import device
from tests.support.commands import Owner
from tests.support.daemon import Daemon


class Home:
    def __init__(self, daemon):
        self.daemon, self.owner = daemon, Owner(daemon.state)
        self.host = device(np.random.default_rng(1), "camera", fresh=False, max_rows=3000)
        self.clock = self.written = 0
        daemon.log.write_bytes(format_header())
        daemon.start()
        self.write(self.host.rows)

    def write(self, rows):
        with self.daemon.log.open("ab") as file:
            file.write(format_rows(Block(rows)))
        self.written += len(rows)
        self.clock = max(self.clock, (rows["ts"] + rows["duration"]).max())
        self.daemon.wait_for(lambda: self.daemon.metric("connections_total") == self.written)

    def strike(self, family):
        """Append an attack, the same each time, and return the alerts that are then open."""
        made = attack(np.random.default_rng(2), self.host, self.host.at(0.5), family, max_rows=300)
        self.attack = rows = made.rows[made.kinds > 0]
        rows["ts"] += round(self.clock + 600 - rows["ts"].min())
        rows["uid"] = [f"C{self.written + number}" for number in range(len(rows))]
        self.write(rows)
        return self.owner.json("incidents", "--open", "--severity", "medium")


@pytest.fixture
def home(tmp_path):
    with Daemon(tmp_path, tmp_path / "conn.log") as daemon:
        yield Home(daemon)


def test_a_dismissed_behaviour_stays_quiet_and_another_attack_alerts(home):
    (scan,) = home.strike("fast-scan")
    home.owner("dismiss", scan["id"][:6])
    assert home.strike("fast-scan") == []
    assert home.daemon.samples("incident_open") == []

    home.daemon.stop()
    home.daemon.start()
    home.written = 0
    assert home.strike("fast-scan") == []
    (other,) = home.strike("flood")
    assert (other["device"], other["kind"]) == (scan["device"], "flood")


def test_a_resolved_incident_alerts_again_and_is_exported(home, tmp_path):
    (first,) = home.strike("fast-scan")
    attack_uids = {*home.attack["uid"]}
    home.owner("resolve", first["id"], "--comment", "reset it")
    (second,) = home.strike("fast-scan")
    assert second["id"] != first["id"]
    assert home.daemon.metric("incidents_total") == 2

    (exported,) = home.owner.json("export", "--out", tmp_path / "feed")
    rows = read_all([exported["file"]]).rows
    labelled = {*rows["uid"][rows["label"] == Label.MALICIOUS]}
    assert labelled <= attack_uids
    assert len(labelled) > 0.9 * len(attack_uids)
    assert rows["ts"].min() < home.host.at(0.1)


def test_an_allow_rule_works_at_once_is_counted_and_can_be_removed(home):
    (rule,) = home.owner.json("allow", "add", "--device", home.host.address, "--kind", "scan")
    assert home.strike("fast-scan") == []
    (listed,) = home.owner.json("allow", "list")
    assert listed["hidden"] == home.daemon.metric("hidden_connections_total") > 200

    home.owner("allow", "remove", rule["id"])
    (scan,) = home.strike("fast-scan")
    home.owner("devices", "name", home.host.address, "<porch>")
    page = home.daemon.get("/")
    assert f'id="{scan["id"]}"' in page
    assert "&lt;porch&gt;" in page
