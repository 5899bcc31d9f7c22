"""A running daemon that pulls by itself."""

import signal
import subprocess
import time
from types import SimpleNamespace

import numpy as np

from chameleon_sensor.read.block import Block
from chameleon_sensor.read.write import format_header, format_rows
from chameleon_sensor.update import schedule
from chameleon_trainer.simulate.site import site
from tests.support.daemon import SENSOR, Daemon, until


def pulling(folder, fleet):
    daemon = Daemon(folder, folder / "conn.log")
    daemon.config.write_text(f'[update]\nurl = "{fleet.url}"\ntrust = "{fleet.trust}"\nevery_hours = 0.0001\n')
    return daemon


def test_a_swap_to_other_features_loses_no_line_and_no_history(tmp_path, fleet):
    """The second model objects to a device that has been known for five hours: only kept history can show that."""
    rows = site(3, devices=1, days=0.3).rows()
    before, after = np.split(rows, [np.argmax(rows["ts"] > rows["ts"][0] + 5.5 * 3600)])
    with pulling(tmp_path, fleet) as daemon, daemon.log.open("wb", buffering=0) as log:
        daemon.start().wait_for(lambda: daemon.metric("model_info", version="one"))
        log.write(format_header() + format_rows(Block(before)))
        daemon.wait_for(lambda: daemon.metric("connections_total") == len(before))
        fleet.release("two", feature="known_seconds", above=5 * 3600)
        daemon.ask("model", "update", "--force")
        daemon.wait_for(lambda: daemon.metric("model_info", version="two"))
        assert daemon.metric("incidents_total") == 0
        log.write(format_rows(Block(after)))
        daemon.wait_for(lambda: daemon.metric("connections_total") == len(rows) and daemon.metric("incidents_total"))
        assert "running this model" in daemon.ask("model", "show")

        fleet.repository.withdraw("two")
        daemon.wait_for(lambda: daemon.metric("model_info", version="one"))
        fleet.misbehave("endless", "timestamp")
        daemon.wait_for(lambda: "Model update failed (oversized)" in daemon.output)
        assert daemon.metric("update_failed", cause="oversized") == daemon.metric("model_info", version="one") == 1
        assert daemon.stop() == 0


def test_a_kill_in_mid_download_is_told_at_the_next_start(tmp_path, fleet, gateway):
    fleet.release("two")
    fleet.misbehave("drip")
    update = [SENSOR, "model", "update", "--from", fleet.url, "--trust", fleet.trust, "--state", gateway.state]
    with subprocess.Popen(update) as process:
        assert fleet.server.entered.wait(60)
        process.send_signal(signal.SIGKILL)
    with Daemon(gateway.state.parent, gateway.log) as daemon:
        daemon.start()
        assert daemon.metric("update_failed", cause="interrupted") == daemon.metric("model_info", version="one") == 1
        assert "Model update failed (interrupted)" in daemon.output


def test_a_clean_stop_in_mid_download_is_no_failure(fleet, gateway):
    fleet.release("two")
    fleet.misbehave("drip")
    checks = schedule.Schedule(gateway.state, fleet.url, fleet.trust, "stable", 1e-9)
    until(lambda: checks.tick() or fleet.server.entered.is_set())
    checks.close()
    gateway.shelf.recover()
    assert gateway.shelf.read().check.cause is None


def test_checks_are_spread_and_a_hung_one_is_ended(fleet, gateway, monkeypatch, caplog):
    dues = [schedule.Schedule(gateway.state, "", "", "stable", 6)._due - time.monotonic() for _ in range(50)]
    assert min(dues) < 100 < 200 < max(dues) <= schedule.FIRST_CHECK_SECONDS

    now = [0.0]
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: now[0], time=time.time))
    fleet.misbehave("silent", "/")
    checks = schedule.Schedule(gateway.state, fleet.url, fleet.trust, "stable", 6)
    now[0] += schedule.FIRST_CHECK_SECONDS
    until(lambda: checks.tick() or fleet.server.entered.is_set())
    now[0] += schedule.CHILD_SECONDS
    until(lambda: checks.tick() or "ended with status -9" in caplog.text)
    assert 0.75 <= (checks._due - now[0]) / schedule.RETRY_SECONDS <= 1.25
