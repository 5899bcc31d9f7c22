import gzip
from pathlib import Path

import numpy as np
import pytest

from chameleon_sensor.present.text import local_time
from chameleon_sensor.read.block import ROW, Block, Label, Proto, State
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.write import write_log
from chameleon_sensor.records.address import pack, pack_mac
from chameleon_sensor.records.incident import Behaviour
from tests.support.commands import Owner
from tests.support.records import CLOCK, fill_state, make_incident

START = CLOCK - 3600
MAC, DEVICE, CLOUD = "02:42:ac:11:00:02", "192.168.1.23", "198.51.100.1"
SCAN = make_incident(0, mac=MAC, behaviours=[Behaviour("scan", "tcp", 443, None, None, 2)])
UPLOAD = make_incident(1, at=START + 600, mac=MAC, behaviours=[Behaviour("exfiltration", "tcp", 22, CLOUD, None, 1)])


def log(path, *connections):
    rows = np.zeros(len(connections), ROW)
    for row, (uid, after, source, mac, peer, port) in zip(rows, connections, strict=True):
        row["uid"], row["ts"], row["resp_p"], row["orig_mac"] = uid, START + after, port, pack_mac(mac)
        (row["orig_hi"], row["orig_lo"]), (row["resp_hi"], row["resp_lo"]) = pack(source), pack(peer)
        row["proto"], row["state"], row["resp_bytes"] = Proto.TCP, State.SF, 100
    path.parent.mkdir(parents=True)
    write_log(path, Block(rows), extras=True)
    return path


@pytest.fixture
def owner(tmp_path):
    log(
        tmp_path / "logs" / local_time(START - 86400, "%Y-%m-%d") / "conn.09:00:00-10:00:00.log.gz",
        ("ancient", -9 * 86400, DEVICE, MAC, CLOUD, 443),
        ("past", -86400, "192.168.1.99", MAC, CLOUD, 443),
    )
    current = log(
        tmp_path / "logs/current/conn.log",
        ("probe1", 1, DEVICE, MAC, "203.0.113.1", 443),
        ("habit", 2, DEVICE, MAC, CLOUD, 443),
        ("bystander", 3, "192.168.1.24", "02:42:ac:11:00:03", "203.0.113.1", 443),
        ("probe2", 4, DEVICE, MAC, "203.0.113.2", 443),
        ("upload", 700, DEVICE, MAC, CLOUD, 22),
        ("later", 3000, DEVICE, MAC, "203.0.113.3", 443),
    )
    return Owner(fill_state(tmp_path / "state", [SCAN, UPLOAD], log=str(current)))


def labels(result):
    rows = read_all([result["file"]]).rows
    return [(uid.decode(), Label(label).name) for uid, label in zip(rows["uid"], rows["label"], strict=True)]


def test_verdicts_label_their_own_rows_amid_the_devices_history(owner, tmp_path):
    owner("resolve", SCAN.id)
    owner("dismiss", UPLOAD.id)
    scan, upload = owner.json("export", "--out", tmp_path / "feed")
    expected = [("past", "NONE"), ("probe1", "MALICIOUS"), ("habit", "NONE"), ("probe2", "MALICIOUS")]
    assert labels(scan) == labels(upload) == [*expected, ("upload", "BENIGN")]
    assert (scan["labelled"], upload["labelled"]) == (2, 1)
    assert Path(scan["file"]).parents[1] == tmp_path / "feed/unlabelled"
    assert [path.name for path in (tmp_path / "feed").iterdir()] == ["unlabelled"]


def test_a_repeat_gives_the_same_bytes_and_a_new_verdict_replaces_them(owner, tmp_path):
    def exported():
        return Path(owner.json("export", "--out", tmp_path / "feed")[0]["file"]).read_bytes()

    owner("resolve", SCAN.id)
    assert exported() == exported()
    owner("dismiss", SCAN.id)
    assert b"Malicious" not in gzip.decompress(exported())
    assert len(list(tmp_path.glob("feed/**/*.gz"))) == 1


def test_an_earlier_export_outlives_the_logs(owner, tmp_path):
    owner("resolve", SCAN.id)
    (first,) = owner.json("export", "--out", tmp_path / "feed")
    before = labels(first)
    (tmp_path / "logs/current/conn.log").unlink()
    assert "no longer hold" in owner.refused("export", "--out", tmp_path / "feed")
    assert labels(first) == before


def test_without_a_verdict_nothing_is_written(owner, tmp_path):
    assert "Nothing to export" in owner("export", "--out", tmp_path / "feed").stderr
    assert "dismiss or resolve it first" in owner.refused("export", SCAN.id, "--out", tmp_path / "feed")
    assert not (tmp_path / "feed").exists()
