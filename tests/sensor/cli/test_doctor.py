"""Each usual fault, made in a simulated site's log."""

import os
import time

import numpy as np
import pytest

from chameleon_sensor.checks import examination
from chameleon_sensor.read.block import Block, Mark, Proto
from chameleon_sensor.read.write import write_log
from chameleon_sensor.records.address import pack
from chameleon_trainer.simulate.site import site
from tests.support.commands import Owner
from tests.support.records import fill_state


@pytest.fixture(scope="module")
def healthy():
    rows = site(3, devices=8, days=0.5).rows()[-3000:]
    rows["ts"] += time.time() - (rows["ts"] + rows["duration"]).max()
    return rows


def offloading(rows):
    rows["history"][(rows["proto"] == Proto.TCP) & (np.arange(len(rows)) % 2 == 0)] = "^hCadCf"


def one_way(rows):
    rows["history"] = [bytes(letter for letter in history if letter < ord("a")) for history in rows["history"]]
    rows["resp_pkts"] = rows["resp_bytes"] = rows["resp_ip_bytes"] = 0


def nat(rows):
    rows["orig_hi"], rows["orig_lo"] = pack("100.64.7.7")
    rows["local_orig"] = Mark.LOCAL


def ahead(rows):
    rows["ts"] += 86400


def behind(rows):
    rows["ts"] -= 86400


def unknown_prefix(rows):
    half = rows[::2]
    half["orig_hi"], half["resp_hi"] = pack("2001:db8:1:2::")[0], pack("2600:1::")[0] + np.arange(len(half), dtype="u8")
    half["local_orig"] = half["local_resp"] = Mark.REMOTE


def faults(tmp_path, *options, code=1):
    findings = Owner(tmp_path / "state").json("doctor", *options, code=code)
    assert all(finding["fix"] for finding in findings if not finding["ok"])
    return {finding["name"]: finding["detail"] + finding["fix"] for finding in findings if not finding["ok"]}


@pytest.fixture
def log(tmp_path, healthy):
    write_log(tmp_path / "conn.log", Block(healthy))
    return tmp_path / "conn.log"


def test_a_healthy_log_passes_every_check(tmp_path, log):
    findings = Owner(tmp_path / "state").json("doctor", "--log", log)
    assert [finding["name"] for finding in findings if not finding["judged"]] == ["sensor"]


@pytest.mark.parametrize(
    ("spoil", "name", "advice"),
    [
        (offloading, "checksums", "ignore_checksums"),
        (one_way, "one_way", "both directions"),
        (nat, "nat", "100.64.7.7"),
        (ahead, "clock", "ahead"),
        (behind, "clock", "timedatectl"),
        (unknown_prefix, "local_networks", "2001:db8:1:2::/64"),
    ],
)
def test_a_fault_in_the_traffic_is_named_alone(tmp_path, healthy, spoil, name, advice):
    rows = healthy.copy()
    spoil(rows)
    write_log(tmp_path / "conn.log", Block(rows))
    found = faults(tmp_path, "--log", tmp_path)
    assert list(found) == [name]
    assert advice in found[name]


def test_one_fault_does_not_hide_another(tmp_path, log):
    os.utime(log, (time.time() - 7200,) * 2)
    (tmp_path / "bad.toml").write_text("sensitivty = 2\n")
    fill_state(tmp_path / "state", log=str(log), config=str(tmp_path / "bad.toml"))
    found = faults(tmp_path)
    assert list(found) == ["sensor", "config", "stalled"]
    assert "sensitivity" in found["config"]


def test_a_missing_log_and_one_of_another_kind(tmp_path):
    assert list(faults(tmp_path, "--log", tmp_path / "conn.log")) == ["log"]
    (tmp_path / "conn.log").write_text("#separator \\x09\n#path\tdns\n#fields\tts\tquery\n1.0\texample.com\n")
    assert "dns.log" in faults(tmp_path, "--log", tmp_path / "conn.log")["lines"]


def test_only_the_end_of_a_long_log_is_read(tmp_path, healthy, monkeypatch):
    monkeypatch.setattr(examination, "TAIL_BYTES", 200_000)
    spoiled = np.tile(healthy, 3)
    offloading(spoiled)
    write_log(tmp_path / "conn.log", [Block(spoiled), Block(healthy)])
    findings = {one["name"]: one for one in Owner(tmp_path / "state").json("doctor", "--log", tmp_path / "conn.log")}
    assert 500 < int(findings["lines"]["detail"].split()[3].replace(",", "")) < len(healthy)
