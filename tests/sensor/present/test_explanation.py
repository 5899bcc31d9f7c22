import gzip
import json
import subprocess

import pytest

from chameleon_sensor.present.explanation import explain
from chameleon_sensor.present.text import local_time
from chameleon_sensor.records.incident import Behaviour
from tests.support.records import CLOCK, HOSTILE, make_device, make_incident

FIELDS = ("uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "orig_bytes")
ROWS = [
    ("Cmatch", "192.168.1.23", 40000, "203.0.113.9", 23, "tcp", 0),
    ("Cneighbour", "192.168.1.230", 40000, "203.0.113.9", 23, "tcp", 0),
    ("Cpeer", "192.168.1.23", 40000, "203.0.113.99", 23, "tcp", 0),
    ("Cport", "192.168.1.23", 23, "203.0.113.9", 2323, "tcp", 23),
    ("Cproto", "192.168.1.23", 40000, "203.0.113.9", 23, "udp", 0),
]
FORMS = {
    "tsv": lambda row: "\t".join(map(str, row)),
    "json": lambda row: json.dumps(dict(zip(FIELDS, row, strict=True)), separators=(",", ":")),
}


@pytest.mark.parametrize("form", FORMS)
def test_filters_run_in_a_shell_whatever_the_names(tmp_path, form):
    logs = tmp_path / "zeek's $(touch x) logs"
    archive = logs / local_time(CLOCK - 3600, "%Y-%m-%d")
    archive.mkdir(parents=True)
    (logs / "current").mkdir()
    lines = "".join(FORMS[form](row) + "\n" for row in ROWS)
    (archive / "conn.09:00:00-10:00:00.log.gz").write_bytes(gzip.compress(lines.encode()))
    (logs / "current/conn.log").write_text(lines)
    (logs / "current/ssl.log").write_text("Cmatch\tserver.example\n")
    behaviours = [Behaviour("brute-force", "tcp", 23, "203.0.113.9", HOSTILE, 9)]
    incident = make_incident(name=HOSTILE, behaviours=behaviours, connections=["Cmatch", "';touch x;'", "-r"])

    alike, cited = (
        subprocess.run(["sh", "-c", one.command], cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
        for one in explain(incident, None, str(logs / "current/conn.log")).filters
    )
    assert alike == [FORMS[form](ROWS[0])] * 2
    assert len(cited) == 3
    assert not (tmp_path / "x").exists()


def test_the_attacks_own_endpoint_is_not_called_usual():
    incident = make_incident(behaviours=[Behaviour("command-and-control", "tcp", 443, "198.51.100.0", None, 9)])
    usual = explain(incident, make_device()).usual
    assert "api1.vendor.example" in usual
    assert "api0" not in usual
