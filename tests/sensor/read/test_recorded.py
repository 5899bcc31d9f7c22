"""Logs that real Zeeks wrote, with zat as the oracle."""

import gzip

import numpy as np
import pytest
from zat.zeek_log_reader import ZeekLogReader

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Label, Mark, Proto, State
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.records.address import pack
from tests.support.conn_lines import HEADER, tsv_line

COUNTS = ["orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes"]


def assert_as_zat(path):
    rows = read_all([path]).rows
    expected = list(ZeekLogReader(str(path)).readrows())
    assert len(rows) == len(expected) > 0
    for row, record in zip(rows, expected, strict=True):
        assert row["ts"] == round(record["ts"].timestamp() * 1e6) // 1000 / 1000
        assert row["duration"] == record["duration"].total_seconds()
        assert (row["orig_hi"], row["orig_lo"], row["orig_p"]) == (*pack(record["id.orig_h"]), record["id.orig_p"])
        assert (row["resp_hi"], row["resp_lo"], row["resp_p"]) == (*pack(record["id.resp_h"]), record["id.resp_p"])
        assert [row[name] for name in COUNTS] == [record[name] for name in COUNTS]
        assert row["proto"] == Proto.__members__.get(record["proto"].upper(), Proto.OTHER)
        assert State(row["state"]).name == record["conn_state"]
        assert (row["local_orig"] == Mark.LOCAL) == record["local_orig"]
        for name, size in ("uid", 38), ("service", 16), ("history", 24):
            assert (row[name].decode() or "-") == record[name][:size]


def test_made_up_rows_as_zat(tmp_path):
    unanswered = {"duration": None, "orig_bytes": None, "resp_bytes": None, "service": None, "conn_state": "S0"}
    changes = [{}, unanswered, {"id.orig_h": "fe80::1", "id.resp_h": "2001:db8::68", "proto": "icmp", "id.resp_p": 0}]
    (tmp_path / "conn.log").write_bytes(HEADER + b"".join(map(tsv_line, range(3), changes, strict=True)))
    assert_as_zat(tmp_path / "conn.log")


@pytest.mark.parametrize("name", ["default.log", "found/bro2-20-columns.log", "found/bro2.0-19-columns.log"])
def test_formats_as_zat(shared, name):
    assert_as_zat(shared / "data/formats" / name)


@pytest.mark.parametrize("name", ["njrat", "setup-HueBridge", "mirai-35"])
def test_captures_as_zat(shared, tmp_path, name):
    (tmp_path / "conn.log").write_bytes(gzip.decompress((shared / f"data/captures/{name}.log.gz").read_bytes()))
    assert_as_zat(tmp_path / "conn.log")


def test_every_format_gives_the_same_rows(shared, report):
    folder = shared / "data/formats"
    expected = read_all([folder / "default.log"]).rows
    paths = sorted(folder.glob("*.log*"))
    for path in paths:
        rows = read_all([path], report).rows
        assert rows["orig_mac"].any() == path.name.startswith("mac")
        rows["orig_mac"] = rows["resp_mac"] = 0
        assert np.array_equal(rows, expected), path
    assert (report.rows, report.rejected) == (164 * 11, 0)


def test_all_formats_in_one_file(shared, read, report):
    files = sorted((shared / "data/formats").rglob("*.*"), key=lambda path: path.name != "default.log")
    read(b"".join(path.read_bytes() for path in files if path.suffix != ".gz"))
    assert (report.rows, report.rejected) == (164 * 10 + 155, 0)
    assert report.passed_over > 50


def test_iot_23_labels(shared):
    labels = read_all([shared / "data/formats/found/iot23-34-1.conn.log.labeled"]).rows["label"]
    assert ((labels == Label.BENIGN).sum(), (labels == Label.MALICIOUS).sum()) == (51, 9)


@pytest.mark.parametrize(
    ("name", "cause"), [("formats/other-logs/dns.log", "is a dns.log"), ("pcaps/cut-off.pcap", "packet capture")]
)
def test_other_files(shared, name, cause):
    with pytest.raises(UserError, match=cause):
        read_all([shared / "data" / name])
