"""`chameleon-sensor run`, driven as its users drive it."""

import gzip
import json
import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.bundle.shelf import Shelf
from chameleon_sensor.records.rule import Rule
from chameleon_sensor.store.decisions import add_rule, add_verdict, name_device
from chameleon_sensor.store.incidents import Query, read_incidents
from chameleon_sensor.store.status import read_devices, read_status
from tests.support.daemon import SENSOR
from tests.support.outbreak import calm, scan
from tests.support.releases import shelved
from tests.support.webhook import webhook


def feed(daemon, zeek, lines):
    wanted = daemon.metric("connections_total") + lines.count(b"\n")
    zeek.write(lines)
    daemon.wait_for(lambda: daemon.metric("connections_total") == wanted)


def alerts(daemon, status="open"):
    return read_incidents(daemon.state, Query(severity="medium", status=status))


def reload(daemon, text):
    before = daemon.output.count("configuration")
    daemon.config.write_text(text)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for(lambda: daemon.output.count("configuration") > before)


def test_an_appended_attack_reaches_every_output(daemon, zeek, tmp_path):
    daemon.start()
    assert daemon.metric("input_present") == 0
    with (tmp_path / "watched").open("w") as file:
        watch = subprocess.Popen([SENSOR, "watch", "--json", "--state", daemon.state], stdout=file)
    try:
        feed(daemon, zeek, calm())
        assert (daemon.metric("input_present"), daemon.metric("incidents_total")) == (1, 0)
        zeek.write(b"a garbled line\n")
        zeek.rotate("zeekctl")
        feed(daemon, zeek, scan())
        (incident,) = alerts(daemon)
        daemon.wait_for(lambda: incident.id in (tmp_path / "watched").read_text())
    finally:
        watch.send_signal(signal.SIGINT)
    assert watch.wait(30) == 0

    assert (daemon.metric("incidents_total"), daemon.metric("rejected_lines_total")) == (1, 1)
    assert daemon.metric("incident_open", id=incident.id, device="192.168.1.20", role="suspect", kind="scan") == 1
    assert incident.id in (daemon.state / "notices.jsonl").read_text()
    assert f"Incident {incident.id[:8]}" in daemon.output
    assert incident.id[:8] in daemon.get("/")
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics"), text=True, check=True)

    feed(daemon, zeek, scan(101))  # it only grows, so nothing is written, and yet commands see it
    scanned = subprocess.run(
        [SENSOR, "scan", "--json", *zeek.archives, zeek.log], capture_output=True, text=True
    ).stdout
    assert json.loads(daemon.ask("incidents", "--json")) == json.loads(scanned)
    assert daemon.stop() == 0
    assert json.loads(daemon.ask("incidents", "--json")) == json.loads(scanned)


def test_a_real_infection_raises_the_counter(daemon, shared):
    daemon.start()
    daemon.log.write_bytes(gzip.decompress((shared / "data/captures/hakai-8.log.gz").read_bytes()))
    daemon.wait_for(lambda: daemon.metric("incidents_total"))


def test_a_replay_counts_nothing_twice_and_an_incident_whose_lines_are_gone_still_closes(daemon, zeek):
    zeek.write(calm())
    daemon.start()
    feed(daemon, zeek, scan())
    before = alerts(daemon)
    daemon.stop(signal.SIGKILL)
    daemon.start().wait_for(lambda: alerts(daemon) == before)
    assert (daemon.metric("incidents_total"), daemon.metric("incident_open")) == (0, 1)

    daemon.stop(signal.SIGKILL)
    zeek.restart()
    zeek.write(calm(101, 600))
    daemon.start().wait_for(lambda: daemon.metric("connections_total") == 499)
    assert daemon.metric("input_gaps_total") == 1
    reload(daemon, "")
    assert [one.id for one in alerts(daemon, "closed")] == [before[0].id]
    assert daemon.metric("incident_open") == 0


def test_the_timer_checkpoints_only_when_lines_have_arrived(daemon, zeek):
    hurried = (
        "from chameleon_sensor.daemon import sensor; sensor.LONGEST_CHECKPOINT_SECONDS = sensor.CHECKPOINT_SECONDS = 0"
    )
    daemon.command[:1] = [sys.executable, "-c", f"{hurried}; from chameleon_sensor.cli.main import main; main()"]
    zeek.write(calm(0, 10))
    daemon.start()
    feed(daemon, zeek, calm(10, 100))
    time.sleep(1.5)
    saved = daemon.metric("last_checkpoint_timestamp_seconds")
    time.sleep(1.5)
    assert daemon.metric("last_checkpoint_timestamp_seconds") == saved
    daemon.stop(signal.SIGKILL)
    assert [device.connections for device in read_devices(daemon.state)] == [100]


def test_decisions_take_effect_and_what_they_hide_is_counted_across_restarts(daemon, zeek):
    daemon.start()
    feed(daemon, zeek, calm() + scan())
    name_device(daemon.state, "192.168.1.20", "Porch camera")
    daemon.wait_for(lambda: daemon.metric("incident_open", name="Porch camera"))
    add_verdict(daemon.state, *alerts(daemon), "resolved")
    daemon.wait_for(lambda: not daemon.metric("incident_open"))

    feed(daemon, zeek, scan(110))
    assert daemon.metric("incidents_total") == 2
    rule = add_rule(daemon.state, Rule(port=23))
    feed(daemon, zeek, scan(120, "192.168.1.21"))
    hidden = daemon.metric("hidden_connections_total")
    assert (daemon.metric("incidents_total"), hidden > 100) == (2, True)

    before = alerts(daemon, None)
    daemon.stop(signal.SIGKILL)
    daemon.start().wait_for(lambda: read_status(daemon.state).hidden == {rule.id: hidden})
    assert alerts(daemon, None) == before

    (daemon.state / "decisions.db").write_bytes(b"damaged" * 1000)
    daemon.wait_for(lambda: daemon.metric("fault", part="decisions"))
    feed(daemon, zeek, scan(130, "192.168.1.22"))
    assert daemon.metric("incidents_total") == 0


def test_a_reload_applies_a_good_file_and_survives_a_bad_one(daemon, zeek):
    daemon.start()
    reload(daemon, "[[device]]\nmatch = '192.168.1.20'\naction = 'list'")
    reload(daemon, "sensitivty = 2")
    assert "did you mean 'sensitivity'?" in read_status(daemon.state).faults["config"]
    feed(daemon, zeek, calm() + scan())
    assert [one.severity for one in read_incidents(daemon.state)] == ["low"]
    reload(daemon, "")
    feed(daemon, zeek, scan(101))
    assert (daemon.metric("fault"), daemon.metric("incidents_total")) == (0, 1)


def test_models_are_swapped_without_losing_history(daemon, zeek, tmp_path):
    daemon.start()
    feed(daemon, zeek, calm())
    shelf = Shelf(daemon.state)
    shelf.install(*shelved(shelf, tmp_path / "good", "good"))
    daemon.wait_for(lambda: daemon.metric("model_info", version="good"))

    folder, damaged = shelved(shelf, tmp_path / "damaged", "damaged")
    next(folder.glob("*.onnx")).write_bytes(b"")
    shelf.install(folder, damaged)
    daemon.wait_for(lambda: daemon.metric("fault", part="model"))
    assert daemon.metric("model_info", version="good") == daemon.metric("update_failed", cause="damaged") == 1

    shelf.roll_back()
    daemon.wait_for(lambda: daemon.metric("model_info", version=read_manifest(STARTER).version))
    feed(daemon, zeek, calm(100, 110))
    assert ([device.connections for device in read_devices(daemon.state)], daemon.metric("fault")) == ([110], 0)


def test_a_disk_that_takes_no_more_loses_nothing(daemon, zeek):
    def allow(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    daemon.start()
    feed(daemon, zeek, calm())
    allow(2048)  # enough for its messages, and too little for its database or a notice
    feed(daemon, zeek, scan())
    reload(daemon, "")
    assert "free some space" in read_status(daemon.state).faults["checkpoint"]
    assert (daemon.metric("incident_open"), len(alerts(daemon)), daemon.metric("fault", part="notices")) == (1, 1, 1)

    allow(resource.RLIM_INFINITY)
    reload(daemon, "")
    assert daemon.metric("fault", part="checkpoint") == 0
    daemon.wait_for(lambda: not daemon.metric("fault"))
    assert json.loads((daemon.state / "notices.jsonl").read_text().splitlines()[-1])["id"] == alerts(daemon)[0].id
    before = alerts(daemon), read_devices(daemon.state)
    daemon.stop(signal.SIGKILL)
    daemon.start()
    assert (alerts(daemon), read_devices(daemon.state)) == before


def test_a_notification_is_retried_after_a_crash(daemon, zeek):
    with webhook(503) as service:
        daemon.config.write_text(f"[notify]\nurls = ['{service.url}']")
        daemon.start()
        feed(daemon, zeek, calm() + scan())
        daemon.wait_for(lambda: daemon.metric("fault", part="notify"))
        assert "secret" not in daemon.output
        daemon.stop(signal.SIGKILL)
        service.status = 200
        daemon.start().wait_for(lambda: daemon.metric("notifications_sent_total"))
        assert daemon.metric("notifications_pending") == 0
    assert [message["title"] for message in service.accepted] == ["Chameleon: 192.168.1.20, scan"]


def test_systemd_hears_of_readiness_and_a_pulse_without_any_log(daemon, tmp_path):
    name = f"chameleon-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(30)
        daemon.start(env=os.environ | {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "400000"})
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        assert daemon.stop() == 0
        assert b"STOPPING=1" in (systemd.recv(100) for _ in range(10))


def refusal(daemon, *options):
    result = subprocess.run([*daemon.command, *options], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


def test_what_prevents_a_start_is_named_and_harms_nothing(daemon, zeek, tmp_path):
    daemon.start()
    feed(daemon, zeek, calm() + scan())
    assert "another sensor is running" in refusal(daemon)
    assert read_status(daemon.state).running
    daemon.stop()

    assert "a bundle is a folder" in refusal(daemon, "--model", tmp_path / "gone")
    with closing(sqlite3.connect(daemon.state / "state.db")) as connection, connection:
        connection.execute("UPDATE history SET changes = substr(changes, 1, 30)")
    assert "damaged" in refusal(daemon)
    assert len(alerts(daemon)) == 1
