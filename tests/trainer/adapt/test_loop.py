"""The whole loop, with real processes: the trainer, a web server and a running sensor.

The loop starts from a small bundle that is trained here, so that these tests do not depend on the starter's verdicts.
"""

import json
import shutil
import subprocess

import numpy as np
import pytest

from chameleon_sensor.read.block import Block, Label
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_trainer.recipe.train import train
from chameleon_trainer.simulate.attacks import attack
from chameleon_trainer.simulate.devices import device
from tests.support.daemon import Daemon
from tests.support.feed import Feed, calls, merged
from tests.support.releases import Fleet

DAY = 86400


def camera(number, day, *, leaking):
    """A leak that is there from the first row looks like any cloud client, so no model can know it untaught."""
    rng, address = np.random.default_rng([number, day]), f"192.168.1.{number}"
    parts = [
        calls(72, day * DAY, every=300, device=address),
        calls(36, day * DAY + 9, every=600, device=address, port=80),
    ]
    if leaking:
        leak = calls(90, day * DAY + 5, every=240, device=address, peer=f"198.51.100.{number}", port=7000 + number)
        leak["ts"] += rng.integers(0, 9, len(leak))
        leak["duration"] = rng.integers(40, 44, len(leak))
        leak["orig_bytes"], leak["resp_bytes"] = rng.integers(5200, 5500, len(leak)), 3
        leak["orig_pkts"], leak["orig_ip_bytes"] = 8, leak["orig_bytes"] + 420
        parts.append(leak)
    return merged(*parts)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "bundle"
    train([], folder, effort=0.04, seed=7, version="start")
    return folder


@pytest.fixture
def fleet(tmp_path, start):
    with Fleet(tmp_path / "trainer") as fleet:
        fleet.feed = Feed(fleet.folder)
        assert adapt(fleet, "--start", start)["live"] == "start"
        yield fleet


def adapt(fleet, *options):
    folders = "--feed", fleet.feed.folder, "--work", fleet.repository.work, "--repository", fleet.repository.folder
    command = [shutil.which("chameleon-trainer"), "adapt", *folders, "--json", *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def test_a_running_sensor_learns_a_behaviour_that_it_missed(tmp_path, fleet):
    with Daemon(tmp_path, tmp_path / "conn.log") as daemon, daemon.log.open("wb", buffering=0) as log:

        def see(rows):
            total = daemon.metric("connections_total") + len(rows)
            log.write(format_rows(Block(rows)))
            daemon.wait_for(lambda: daemon.metric("connections_total") == total)
            incidents = map(json.loads, daemon.ask("incidents", "--json").splitlines())
            return [(it["device"], it["role"], it["model"]) for it in incidents if it["severity"] != "low"]

        daemon.config.write_text(f'[update]\nurl = "{fleet.url}"\ntrust = "{fleet.trust}"\nevery_hours = 0.002\n')
        log.write(format_header())
        daemon.start().wait_for(lambda: daemon.metric("model_info", version="start"))
        assert see(camera(50, 0, leaking=True)) == []

        for number in range(10, 14):
            fleet.feed.put(f"benign/maple-street-{number}/conn.log", camera(number, 0, leaking=False))
            fleet.feed.put(f"malicious/oak-lane-{number}/conn.log", camera(number + 10, 0, leaking=True))
        report = adapt(fleet, "--effort", "0.3")
        assert report["outcome"] == "published", report["reason"]
        assert "held-out attacks caught +1" in report["reason"]
        assert report["labels"]["malicious by folder"] == 4 * 90
        assert len(report["labeller"]["left-out captures"]) == 8

        daemon.wait_for(lambda: daemon.metric("model_info", version=report["live"]))
        alerts = see(merged(camera(60, 1, leaking=True), camera(61, 1, leaking=False)))
        assert alerts == [("192.168.1.60", "suspect", report["live"])]

    for file in fleet.repository.folder.rglob("*.*"):
        assert not any(secret in file.read_bytes() for secret in (b"maple", b"oak-lane", b"192.168.", b"198.51."))


def test_a_feed_with_wrong_labels_is_stopped_at_the_gate(fleet):
    """Ordinary devices are marked Malicious and attacks Benign, in the held-out captures too."""
    for number in range(24):
        rng = np.random.default_rng([5, number])
        host = device(rng, max_rows=600)
        rows = attack(rng, host, host.at(0.5), "fast-scan", max_rows=600).rows if number % 2 else host.rows.copy()
        rows["label"] = Label.BENIGN if number % 2 else Label.MALICIOUS
        fleet.feed.put(f"{'benign' if number % 2 else 'malicious'}/{number}.log", rows)
    report = adapt(fleet, "--effort", "0.1")
    assert (report["outcome"], report["live"]) == ("refused", "start")
    unmet = {condition["name"] for condition in report["attempts"][-1]["gate"] if not condition["met"]}
    assert unmet & {"false incidents do not rise", "simulated catches hold"}, report["reason"]
    assert [entry.version for entry in fleet.repository.ledger().releases] == ["start"]
