from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.features.catalogue import CATALOGUE, NAMES
from chameleon_sensor.features.derive import columns
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Proto, State
from tests.support.traffic import UNANSWERED, alerts_of, calls, features_of, joined, merged, routine, strangers, sweep

HOUR = 3600


def test_the_catalogue_names_the_columns_that_are_derived():
    assert columns() == {name: place for place, name in enumerate(NAMES)}


def test_every_feature_is_documented():
    page = (Path(__file__).parents[3] / "docs/features.md").read_text()
    assert [name for name, meaning in CATALOGUE.items() if f"| `{name}` | {meaning} |" not in page] == []


def test_no_feature_tells_the_time_the_addresses_or_the_source_ports():
    rows = merged(routine(), sweep(6 * HOUR, 10))
    other = rows.copy()
    other["ts"] -= 400 * 86400 + 12345
    other["orig_lo"] += 7
    other["resp_lo"] ^= 0x10000
    other["orig_p"] += 999
    np.testing.assert_allclose(Extractor().extract(other).features, Extractor().extract(rows).features, atol=1e-3)


def test_a_scan_is_measured_against_the_past():
    features = features_of(joined(routine(), sweep(12 * HOUR, 100, pause=0.001)))
    last = {name: column[-1] for name, column in features.items()}
    assert last["port_dead_minute"] == last["port_peers_hours"] == 100
    assert last["port_absence"] == pytest.approx(12 * HOUR, abs=2)
    assert last["port_answered_share"] == 0
    assert features["endpoint_gap"][143] == pytest.approx(300)
    assert features["endpoint_jitter"][143] < 0.01
    assert features["endpoint_lateness"][143] == 0


def test_a_scan_does_not_push_out_the_real_peers():
    rows = joined(routine(), sweep(12 * HOUR, 20000, pause=0.001, resp_p=443), calls(12 * HOUR + 60))
    assert features_of(rows)["endpoint_lateness"][-1] == 0


@pytest.mark.parametrize(("name", "new"), [(77, False), (78, True), (0, True)])
def test_a_known_name_at_a_new_address_is_no_new_peer(name, new):
    rows = joined(routine(peer_name=77), calls(12 * HOUR, resp="52.9.9.9", peer_name=name))
    assert (features_of(rows)["peer_lateness"][-1] > 0.9) == new


def test_an_open_connection_and_its_bytes_count_once():
    sizes = {"duration": [60, 120, 130], "orig_ip_bytes": [1000, 3000, 3500], "orig_p": 5000}
    features = features_of(calls([0, 0, 0], interim=[1, 1, 0], **sizes))
    assert features["endpoint_count"] == pytest.approx([1, 1, 1], abs=0.01)
    assert features["endpoint_sent"][-1] == pytest.approx(3500, rel=0.05)
    assert features_of(calls([0, 1], uid=b"Csame", orig_p=5000))["endpoint_count"][-1] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("field", ["orig_bytes", "orig_ip_bytes", "orig_pkts", "resp_bytes", "resp_ip_bytes"])
@pytest.mark.parametrize("value", [2.0**32 - 1, 2.0**64])
def test_an_absurd_count_is_no_incident_and_skews_no_baseline(field, value):
    rows = joined(routine(), calls(12 * HOUR, **{field: value}), calls(12 * HOUR + 300))
    assert features_of(rows)["sent_burst"][-1] < 1
    assert not alerts_of(rows)


@given(st.integers(0, 2**32))
def test_any_row_gives_finite_features(seed):
    rng = np.random.default_rng(seed)
    rows = calls(rng.uniform(-1e9, 1e10, 60) * (rng.random(60) < 0.2), resp=rng.choice(strangers(4), 60), **UNANSWERED)
    for field in ("duration", "orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes"):
        rows[field] = rng.choice([0, 1, 1e3, 1e9, 1.8e19], 60)
    for field, kinds in (("proto", len(Proto)), ("state", len(State)), ("interim", 2), ("resp_p", 3), ("orig_mac", 3)):
        rows[field] = rng.integers(kinds, size=60)
    features = Extractor().extract(rows).features
    assert np.isfinite(features).all()
    assert (features >= 0).all()


def test_ended_habits_make_way_for_a_lasting_one():
    """Else the newcomer would be forgotten between its calls, and each would count as a new dead endpoint."""
    dead, peers = UNANSWERED | {"resp_p": 41641}, strangers(312)
    ended = calls(np.arange(12000), resp=np.repeat(peers[:300], 40), **dead)
    lasting = calls(48 * HOUR + np.arange(1200) * 10, resp=peers[300:] * 100, **dead)
    assert features_of(joined(ended, lasting))["endpoint_count"][-12:].min() > 90


def test_a_nightly_habit_outlasts_a_day_of_browsing():
    nights = calls(np.arange(4) * 24 * HOUR, resp="45.1.1.1")
    browsing = calls(49 * HOUR + np.arange(3000) * 20, resp=strangers(3000, first=60))
    assert features_of(merged(nights, browsing))["endpoint_lateness"][-1] == 0


@pytest.mark.parametrize(("peer", "new"), [("52.1.200.9", False), ("52.2.2.3", True)])
def test_a_new_server_in_a_known_network_is_kin(peer, new):
    features = features_of(joined(routine(), calls(12 * HOUR, resp=peer)))
    assert features["peer_lateness"][-1] > 0.9
    assert (features["network_lateness"][-1] > 0.9, features["network_answers"][-1] == 0) == (new, new)


@pytest.mark.parametrize(("source", "new"), [(51820, False), (40000, True)])
def test_a_new_peer_of_an_old_udp_socket_is_kin(source, new):
    probe = calls(12 * HOUR, resp="45.1.1.1", **UNANSWERED | {"proto": Proto.UDP, "orig_p": source, "resp_p": 7001})
    features = features_of(joined(routine(proto=Proto.UDP, orig_p=51820, resp_p=51820), probe))
    assert (features["source_lateness"][-1] > 0.9) == new


@pytest.mark.parametrize(("retries", "new"), [(20, False), (200, True)])
def test_a_storm_of_retries_is_new_only_if_it_is_larger_than_any_before(retries, new):
    early = calls(60 + np.arange(20), **UNANSWERED)
    late = calls(12 * HOUR + np.arange(retries), resp="45.1.1.1", **UNANSWERED)
    assert (features_of(merged(routine(), early, late))["storm_lateness"][-1] > 0.9) == new


@pytest.mark.parametrize(("hours", "times"), [(12, 0), (13, 11)])
def test_a_server_that_moved_is_told_from_one_that_was_added(hours, times):
    other = calls(12 * HOUR + 150 + np.arange(12) * 300, resp="45.1.1.1")
    assert features_of(merged(routine(hours), other))["endpoint_alongside"][-1] == times


@pytest.mark.parametrize(("logged", "lead"), [(0, 1), (1, 1), (None, HOUR)])
def test_a_lookup_counts_even_if_it_is_logged_after_the_connection(logged, lead):
    parts = [calls(12 * HOUR, resp="45.1.1.1"), calls(12 * HOUR, resp="45.1.1.1")]
    if logged is not None:
        parts.insert(logged, calls(12 * HOUR - 1, resp="192.168.1.1", proto=Proto.UDP, resp_p=53))
    assert features_of(joined(routine(), *parts))["lookup_lead"][-1] == lead


@pytest.mark.parametrize(("kind", "failed"), [(8, 1), (3, 0), (11, 0)])
def test_only_an_icmp_request_can_fail(kind, failed):
    features = features_of(calls(0, **UNANSWERED | {"proto": Proto.ICMP, "orig_p": kind}))
    assert features["failed"][0] == features["dead_minute"][0] == failed


def test_a_session_that_is_logged_during_an_outage_does_not_end_it():
    others = "192.168.1.21", "192.168.1.22"
    lost = [calls(12 * HOUR + np.arange(0, 600, 100), device, **UNANSWERED) for device in others]
    session = calls(11 * HOUR, duration=HOUR + 700)
    rows = merged(routine(), *(routine(orig=device) for device in others), *lost, session)
    later = calls(12 * HOUR + 900, resp="45.1.1.1", **UNANSWERED)
    assert features_of(joined(rows, later))["since_outage"][-1] == 0
    back = joined(rows, later, calls(12 * HOUR + 1200), calls(12 * HOUR + 1500, resp="45.1.1.1", **UNANSWERED))
    assert features_of(back)["since_outage"][-1] == pytest.approx(600, abs=1)


@pytest.mark.parametrize("retried_first", [False, True])
@pytest.mark.parametrize(("began", "absence"), [(-HOUR, 0), (2 * HOUR, 2 * HOUR)])
def test_a_session_is_as_old_as_its_start_though_it_is_logged_at_its_end(began, absence, retried_first):
    server = {"resp": "45.1.1.1", "resp_p": 8883}
    session = calls(began, duration=12 * HOUR - began, **server)
    retries = [calls(12 * HOUR + pause, **server | UNANSWERED) for pause in (10, 20)]
    retries.insert(retried_first, session)
    features = features_of(joined(routine(), *retries))
    assert features["endpoint_absence"][-1] == features["port_absence"][-1] == pytest.approx(absence, abs=15)


@pytest.mark.parametrize(("pause", "duty"), [(20, 1), (600, 0.1)])
def test_a_caller_that_backs_off_is_on_duty_less(pause, duty):
    retries = calls(12 * HOUR + np.arange(0, HOUR, pause), resp="45.1.1.1", **UNANSWERED)
    assert features_of(joined(routine(), retries))["endpoint_duty"][-1] == pytest.approx(duty, rel=0.2)


def test_a_new_habit_is_measured_by_the_calls_that_the_past_lacks():
    features = features_of(joined(routine(), calls(12 * HOUR + np.arange(30) * 60, resp="45.1.1.1")))
    assert features["calls_missed"][-1] == pytest.approx(12 * 60, rel=0.05)
    assert features["port_calls_missed"][-1] == features["calls_missed"][143] == 0
