import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from chameleon_sensor.cli.main import main
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.write import format_header, write_log
from tests.support.traffic import DEVICE, calls, joined, routine, sweep

CONTRACT = "id device role kind severity status revision detected_at last_seen summary connections evidence model"


def scan(*words, code=0):
    result = CliRunner().invoke(main, ["scan", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def log(tmp_path):
    inbound, foreign = calls(43300, "45.1.1.1", DEVICE), calls(43301, "45.1.1.1")
    write_log(tmp_path / "conn.log", Block(joined(routine(), sweep(43200), inbound, foreign)))
    return tmp_path / "conn.log"


def test_results_go_to_stdout_and_the_summary_to_stderr(log):
    table, lines = scan(log), scan(log, "--json")
    (incident,) = map(json.loads, lines.stdout.splitlines())
    assert set(CONTRACT.split()) <= incident.keys()
    assert incident["summary"] in table.stdout
    assert "Read 546 connections of 1 device: 1 incident." in table.stderr
    assert 'local_networks = ["45.1.1.0/24"]' in table.stderr


def test_scores_have_a_line_for_every_connection(log, tmp_path):
    scan(log, "--scores", tmp_path / "scores.csv")
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert len(rows) == 546
    assert float(rows[100]["malicious"]) < 0.1 < 0.9 < float(rows[500]["malicious"])
    assert float(rows[100]["anomaly"]) < float(rows[500]["anomaly"])
    assert rows[-2]["device"] == DEVICE
    assert rows[-1] == {"uid": "C43301.000", "device": "", "anomaly": "", "malicious": ""}


def test_an_output_never_destroys_a_log_or_an_earlier_result(log, tmp_path):
    before = log.read_bytes()
    assert "one of the logs" in scan(log, "--scores", log, code=2).stderr
    assert "is a conn.log" in scan(tmp_path, "--html", log, code=2).stderr
    (tmp_path / "scores.csv").write_text("earlier")
    scan(tmp_path / "missing.log", "--scores", tmp_path / "scores.csv", code=2)
    assert (log.read_bytes(), (tmp_path / "scores.csv").read_text()) == (before, "earlier")


def test_an_empty_log_is_said_plainly(tmp_path):
    (tmp_path / "conn.log").write_bytes(format_header())
    result = scan(tmp_path / "conn.log", "--json")
    assert (result.stdout, result.stderr) == ("", "Read 0 connections.\n")


def test_a_missing_bundle_is_one_line(log, tmp_path):
    (line,) = scan(log, "--model", tmp_path / "none", code=2).stderr.splitlines()
    assert "a bundle is a folder from" in line


def test_a_pipe_gives_the_same_as_the_file_and_telemetry_is_off(log):
    code = (
        "import os, sys; from chameleon_sensor.cli.main import main;"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1' and 'onnxruntime' not in sys.modules; main()"
    )
    command = [sys.executable, "-c", code, "scan", "-", "--json"]
    piped = subprocess.run(command, input=log.read_text(), capture_output=True, text=True, check=True, env={})
    assert piped.stdout == scan(log, "--json").stdout


@pytest.mark.parametrize(
    ("name", "device"), [("mirai-34", "192.168.1.195"), ("hakai-8", "192.168.100.113"), ("njrat", "192.168.1.115")]
)
def test_the_starter_bundle_blames_the_devices_that_it_was_shown(shared, name, device):
    incidents = map(json.loads, scan(shared / f"data/captures/{name}.log.gz", "--json").stdout.splitlines())
    assert {(it["device"], it["role"]) for it in incidents if it["severity"] != "low"} == {(device, "suspect")}


def test_every_form_of_a_log_gives_the_same_scores(shared, tmp_path):
    sheets = set()
    for path in (shared / "data/formats").glob("*.log*"):
        if "mac" not in path.name:
            scan(path, "--scores", tmp_path / "scores.csv")
            sheets.add((tmp_path / "scores.csv").read_text())
    assert [sheet.count("\n") for sheet in sheets] == [165]
