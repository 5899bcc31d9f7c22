import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER, Thresholds
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.pipeline import Pipeline, Scores
from chameleon_sensor.present.text import seconds_of
from chameleon_sensor.read.block import Block, Proto, State
from chameleon_sensor.records.rule import Policy, Rule, Scope
from chameleon_trainer.judge.verdicts import incidents_of
from tests.support.traffic import (
    DEVICE,
    START,
    UNANSWERED,
    alerts_of,
    calls,
    fed,
    joined,
    merged,
    routine,
    strangers,
    sweep,
)

HOUR = 3600
NOON = 12 * HOUR
INFECTED = joined(routine(), sweep(NOON))


def incidents_if_scored(past, suspicious, score, alert):
    """What the ledger makes of these rows, whatever the starter would score them."""
    extracted = Extractor().extract(joined(past, suspicious))
    malicious = np.float32([0] * len(past) + [score] * len(suspicious))
    return incidents_of(Scores(extracted, malicious, 0 * malicious), Thresholds(0.7, 1, alert))


def test_an_incident_explains_itself():
    (alert,) = alerts_of(INFECTED)
    evidence = alert.evidence
    assert (alert.device, alert.role, alert.kind, alert.severity) == (DEVICE, "suspect", "scan", "high")
    assert alert.summary.startswith("Tried about ")
    assert alert.summary.endswith("100% of them unanswered; it had not used this port in the 12 hours before.")
    assert evidence.peers == pytest.approx(400, rel=0.08)
    assert (evidence.behaviours[0].port, evidence.behaviours[0].peer) == (23, None)
    assert sum(evidence.timeline) == evidence.connections > 390
    assert len(alert.connections) == 20
    assert any("port" in reason.feature and reason.value > reason.usual for reason in evidence.features)


def test_a_log_cut_after_the_row_behind_detected_at_already_alerts():
    rows = joined(routine(), sweep(NOON, pause=5))
    (alert,) = alerts_of(rows)
    upto = np.flatnonzero(rows["ts"] == seconds_of(alert.detected_at))[0]
    assert rows["uid"][upto].decode() in alert.connections
    assert [(it.id, it.detected_at) for it in alerts_of(rows[: upto + 1])] == [(alert.id, alert.detected_at)]
    assert not alerts_of(rows[:upto])


def test_an_incident_closes_by_the_logs_clock_and_a_recurrence_is_a_new_one():
    first, second = alerts_of(merged(routine(30), sweep(NOON), sweep(NOON + 17 * HOUR, resp_p=22)))
    assert (first.status, second.status) == ("closed", "open")
    assert first.id != second.id


def test_the_owner_closes_an_incident_at_the_same_row_on_replay():
    (alert,) = alerts_of(INFECTED)
    policy, again = Policy(closed={alert.id: seconds_of(alert.last_seen)}), sweep(NOON + 600, resp_p=22)
    live = fed(INFECTED)
    live.configure(policy)
    live.feed(Block(again))
    assert live.incidents() == alerts_of(joined(INFECTED, again), policy)
    assert [it.status for it in alerts_of(joined(INFECTED, again), policy)] == ["closed", "open"]


def test_a_flooded_device_is_a_target_and_a_port_scan_from_outside_is_nothing():
    times = NOON + np.arange(5000) / 500
    flood = calls(times, strangers(5000), DEVICE, **UNANSWERED)
    assert [(it.device, it.role, it.kind) for it in alerts_of(joined(routine(), flood))] == [
        (DEVICE, "target", "flood")
    ]
    assert not alerts_of(joined(routine(), calls(times, "45.1.1.1", DEVICE, resp_p=np.arange(5000), **UNANSWERED)))


def test_a_flood_can_be_one_row():
    huge = {"proto": Proto.UDP, "resp_p": 80, "duration": 60, "orig_pkts": 2e6, "orig_ip_bytes": 1e9, "history": b"D"}
    (alert,) = alerts_of(joined(routine(), calls(NOON, resp="45.1.1.1", **UNANSWERED | huge)))
    assert alert.kind == "flood"


def test_spoofed_neighbours_raise_few_alerts_and_hide_no_scanner():
    sources = [f"192.168.7.{n % 200 + 1}" for n in range(60000)]
    flood = calls(NOON + np.arange(60000) / 1000, sources, "45.1.1.1", resp_p=80, **UNANSWERED)
    alerts = alerts_of(merged(routine(), flood, sweep(NOON + 40, orig="192.168.1.66"), sweep(NOON + 45)))
    assert len(alerts) <= 10
    assert {DEVICE, "192.168.1.66"} <= {alert.device for alert in alerts}


@pytest.mark.parametrize(
    ("rule", "hides"),
    [
        (Rule(device=DEVICE), True),
        (Rule(device="192.168.1.0/24", port=23, proto="tcp"), True),
        (Rule(kind="scan"), True),
        (Rule(peer="0.0.0.0/1", expires=START + 2 * NOON), True),
        (Rule(device="192.168.1.21"), False),
        (Rule(device="02:aa:00:00:00:01"), False),
        (Rule(port=22), False),
        (Rule(kind="flood"), False),
        (Rule(name="example.org"), False),
        (Rule(device=DEVICE, expires=START + HOUR), False),
    ],
)
def test_rules(rule, hides):
    pipeline = fed(INFECTED, Policy(rules=(rule,)))
    assert (not pipeline.incidents(), pipeline.hidden()[""] > 390) == (hides, hides)


@pytest.mark.parametrize(("name", "hides"), [("a.Example.org", True), ("example.org", True), ("badexample.org", False)])
def test_a_rule_for_a_name_covers_its_subdomains(name, hides):
    rows = joined(routine(), sweep(NOON, peer_name=5))
    assert (not fed(rows, Policy(rules=(Rule(name="example.org"),)), {5: name}).incidents()) == hides


def test_the_narrowest_scope_decides():
    scopes = Scope(match=DEVICE, action="list", name="porch"), Scope(match="192.168.0.0/16", action="ignore")
    assert [(it.severity, it.name) for it in fed(INFECTED, Policy(scopes=scopes)).incidents()] == [("low", "porch")]
    assert not fed(INFECTED, Policy(scopes=scopes[1:])).incidents()


def test_sensitivity_scales_the_evidence_needed():
    rows = joined(routine(), sweep(NOON, pause=5))
    dull, keen = (alerts_of(rows, Policy(sensitivity=factor))[0].detected_at for factor in (0.1, 2))
    assert keen < dull


def test_leaving_out_anomaly_scores_that_cannot_count_changes_no_incident():
    starter = load_bundle(STARTER)
    keen = replace(starter.manifest, thresholds=Thresholds(malicious=0.9999, anomaly=0, alert=1))
    rows = joined(routine(48), calls(48 * HOUR + 60 * np.arange(30), resp="45.1.1.1", resp_p=7001))
    found = []
    for every_score in (True, False):
        pipeline = Pipeline(dataclasses.replace(starter, manifest=keen))
        scores = pipeline.feed(Block(rows), every_score=every_score)
        found.append(pipeline.incidents())
        assert np.count_nonzero(scores.anomaly) == (len(rows) if every_score else 30)
    assert found[0] == found[1]
    assert [it.kind for it in found[0]] == ["anomaly"]


@pytest.mark.parametrize(("usual", "strays", "alerts"), [(1500, 20, False), (100, 20, True), (40_000, 200, True)])
def test_a_busy_port_may_have_more_stray_packets_up_to_a_limit(usual, strays, alerts):
    lone_acks = sweep(NOON, strays, pause=4, resp_p=443, state=State.OTH, history=b"A")
    incidents = incidents_if_scored(calls(np.linspace(0, NOON, usual)), lone_acks, score=0.99, alert=1)
    assert any(incident.alerts for incident in incidents) == alerts


@pytest.mark.parametrize(("size", "kind"), [(1000, "flood"), (40, "scan")])
def test_an_attack_on_random_peers_and_ports_is_one_behaviour(size, kind):
    rng, times = np.random.default_rng(0), NOON + np.arange(2000) / 100
    aims = {"resp": rng.choice(strangers(256), 2000), "resp_p": rng.integers(1024, 65536, 2000)}
    rows = calls(times, **UNANSWERED | aims | {"proto": Proto.UDP, "history": b"D", "orig_ip_bytes": size})
    (incident,) = incidents_if_scored(routine(), rows, score=0.9, alert=1.4)
    behaviour = incident.evidence.behaviours[0]
    assert (incident.alerts, incident.kind, behaviour.peer, behaviour.port) == (True, kind, None, None)
