"""How scores add up to a severity, apart from any model."""

import re

import numpy as np
import pytest

from chameleon_sensor.bundle.manifest import Thresholds
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.incidents.clue import out_of_character
from chameleon_sensor.pipeline import Scores
from chameleon_trainer.judge.verdicts import incidents_of
from tests.support.traffic import UNANSWERED, calls, joined, routine, strangers

THRESHOLDS = Thresholds(malicious=0.8, anomaly=1e9, alert=1)


def incidents(rows, score):
    scores = np.full(len(rows), score, np.float32)
    return incidents_of(Scores(Extractor().extract(rows), scores, np.zeros_like(scores)), THRESHOLDS)


@pytest.mark.parametrize(
    ("count", "pause", "score", "severities"),
    [
        (2, 30, 0.999, ["low"]),
        (3, 30, 0.999, ["medium"]),
        (6, 30, 0.93, ["medium"]),
        (6, 0.5, 0.93, ["low"]),  # a burst must be larger
        (30, 0.5, 0.93, ["medium"]),
        (1000, 30, 0.82, []),  # doubt does not add up
        (1000, 30, 0.875, ["low"]),
        (1000, 30, 0.93, ["medium"]),
        (1000, 0.01, 0.97, ["high"]),
    ],
)
def test_severity_follows_from_how_sure_how_many_and_how_lasting(count, pause, score, severities):
    rows = calls(np.arange(count) * pause, resp_p=6667, **UNANSWERED)
    assert [it.severity for it in incidents(rows, score)] == severities


def test_scattered_clues_do_not_alert():
    rows = calls(np.arange(50) * 600, resp=strangers(50))
    assert [it.severity for it in incidents(rows, 0.999)] == ["low"]


def test_a_flood_whose_packets_zeek_did_not_count_is_told_in_connections():
    rows = calls(np.arange(3000) / 100, **UNANSWERED | {"orig_pkts": 0, "orig_ip_bytes": 0})
    (flood,) = incidents(rows, 0.999)
    assert re.match(r"Flooded 52.1.2.3 on tcp/443 with 2,\d+ connections in ", flood.summary)


@pytest.mark.parametrize(("history", "pause", "alerts"), [(b"R", 600, False), (b"A", 60, True), (b"S", 600, True)])
def test_late_packets_are_no_clue_unless_they_come_like_a_scan(history, pause, alerts):
    rows = calls(np.arange(300) * pause, resp=strangers(300), **UNANSWERED | {"history": history})
    assert any(it.alerts for it in incidents(rows, 0.999)) == alerts


@pytest.mark.parametrize(
    "attack", [{"resp_p": 1000 + np.arange(100)}, {"orig_p": 1024 + np.arange(100)}, {"orig_pkts": 50_000}]
)
def test_a_port_scan_or_a_flood_needs_no_handshake(attack):
    count = 1 if "orig_pkts" in attack else 100
    rows = calls(np.arange(count) * 10, **UNANSWERED | {"history": b"A", "orig_ip_bytes": 40, "duration": 1} | attack)
    assert any(it.alerts for it in incidents(rows, 0.999))


@pytest.mark.parametrize(("way", "unusual"), [({}, False), ({"resp_p": 7001}, True), (UNANSWERED, True)])
def test_a_new_server_is_out_of_character_only_if_it_is_spoken_to_in_a_new_way(way, unusual):
    rows = joined(routine(30), calls(30 * 3600, resp="45.1.1.1", **way))
    assert out_of_character(Extractor().extract(rows).features)[-1] == unusual
