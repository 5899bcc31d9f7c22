import json

import numpy as np
import pytest
from click.testing import CliRunner

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.read.block import Block, Label
from chameleon_sensor.read.write import write_log
from chameleon_trainer.cli.main import main
from chameleon_trainer.judge.cases import Case
from chameleon_trainer.judge.measures import summarise
from chameleon_trainer.judge.replay import replay
from tests.support.traffic import DEVICE, calls, joined, merged, routine, sweep

CALM = routine(24, label=Label.BENIGN)
NOON = 43200


def outcome(kind, *extra):
    return replay(load_bundle(STARTER), Case(kind, kind, frozenset(), DEVICE, merged(CALM, *extra)))


def test_measures_of_known_outcomes():
    scan, harmless = sweep(NOON, label=Label.MALICIOUS), sweep(NOON, label=Label.BENIGN)
    unseen = calls(NOON + 7, label=Label.MALICIOUS)
    neighbour = sweep(NOON, orig="192.168.1.21", label=Label.BENIGN)
    cases = [("benign",), ("benign", harmless), ("graft", scan), ("graft", scan, neighbour), ("graft", unseen)]
    measures = summarise(outcome(*case) for case in cases)
    assert (measures.false_incidents, measures.benign_device_days) == (1, 2.0)
    assert (measures.grafts_caught, measures.bystanders_blamed) == ((2, 3), 1)
    assert measures.median_seconds_to_catch_a_graft == 0
    assert measures.connections_in_grafts.malicious == 801
    assert measures.connections_in_grafts.precision == pytest.approx(2 / 3, abs=0.02)


def test_an_alert_about_something_else_catches_nothing():
    result = outcome("graft", sweep(NOON, label=Label.BENIGN), calls(NOON + 7, label=Label.MALICIOUS))
    assert result.alerts
    assert result.delay == np.inf
    assert summarise([result]).median_seconds_to_catch_a_graft is None


def test_evaluate_keeps_simulated_attacks_apart_and_names_as_text(tmp_path):
    write_log(tmp_path / "<b>.log", Block(CALM), labels=True)
    write_log(tmp_path / "bot.log", Block(joined(sweep(0, label=Label.MALICIOUS))), labels=True)
    words = ["evaluate", str(tmp_path), "--html", str(tmp_path / "report.html")]
    report = json.loads(CliRunner().invoke(main, [*words, "--json"], catch_exceptions=False).stdout)
    assert report["recorded"]["grafts_caught"] == [1, 1]
    assert report["simulated"]["grafts_caught"][0] > 15
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page
    assert "bot on &lt;b&gt;" in page
    assert page.count("data:image/png") == 2
    assert "1 of 1" in CliRunner().invoke(main, words[:2], catch_exceptions=False).stdout
