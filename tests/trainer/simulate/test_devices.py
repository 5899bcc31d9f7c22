import numpy as np
import pytest

from chameleon_sensor.read.block import Label, Proto, State
from chameleon_trainer.simulate.addresses import ipv4, is_at, is_public
from chameleon_trainer.simulate.devices import DEVICE_KINDS, device, setups
from chameleon_trainer.simulate.order import ended, written


def some(kind, count=6, **options):
    return [device(np.random.default_rng(seed), kind, **options) for seed in range(count)]


def opened(host):
    return host.rows[is_at(host.rows, "orig", host.address)]


@pytest.mark.parametrize("kind", DEVICE_KINDS)
def test_every_kind_gives_benign_rows_in_zeeks_order(kind, check_plausible):
    for host in some(kind, max_rows=1500):
        check_plausible(host.rows)
        assert 0 < len(opened(host)) <= len(host.rows) <= 1500
        assert (host.rows["label"] == Label.BENIGN).all()
        assert ended(host.rows).max() < host.end + 121
        closed = host.rows[ended(host.rows) < host.end]
        assert (np.diff(written(closed)) >= 0).all()


def test_a_seed_fixes_the_device():
    first, again, other = (device(np.random.default_rng(seed)).rows for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.isin(first["uid"], other["uid"]).any()


@pytest.mark.parametrize("span", [1, 600, 86400])
def test_rows_begin_within_the_span(span):
    for host in some(None, 15, span=span, start=1e9):
        assert 1e9 - 1 <= host.start <= host.end <= 1e9 + span + 100  # a last attempt's SYNs may follow


def test_a_cap_ends_the_log_early():
    hosts = some("laptop", span=30 * 86400, max_rows=500)
    assert all(450 <= len(host.rows) <= 500 and host.end - host.start < 5 * 86400 for host in hosts)


def test_kinds_behave_as_their_names_say():
    def peers_on(host, port):
        return len(np.unique(opened(host)["resp_lo"][opened(host)["resp_p"] == port]))

    assert np.median([len(host.rows) for host in some("sensor", 15)]) < 500
    assert all(peers_on(host, 53) > 100 for host in some("resolver"))
    assert np.median([peers_on(host, 443) for host in some("laptop")]) > 100
    assert all(opened(host)["orig_bytes"].max() > 1e6 for host in some("nas", span=2 * 86400))
    for host in some("server"):
        inbound = host.rows[is_at(host.rows, "resp", host.address) & is_public(ipv4(host.rows, "orig"))]
        assert len(np.unique(inbound["orig_lo"])) > 50


def test_an_unanswered_attempt_is_split_over_rows_with_one_source_port():
    rows = np.concatenate([opened(host) for host in some("laptop")])
    silent = np.sort(
        rows[(rows["state"] == State.S0) & (rows["proto"] == Proto.TCP)], order=["resp_lo", "orig_p", "ts"]
    )
    same = (np.diff(silent["resp_lo"]) == 0) & (np.diff(silent["orig_p"]) == 0)
    assert same.sum() > 20
    assert 5 <= np.median(np.diff(silent["ts"])[same]) < 40


def test_set_ups_repeat_far_apart(check_plausible):
    hosts = [setups(np.random.default_rng(seed), max_rows=3000) for seed in range(30)]
    for host in hosts:
        check_plausible(host.rows)
        assert (host.rows["resp_p"] == 67).any()
    assert max(np.diff(np.sort(host.rows["ts"])).max() for host in hosts) > 30 * 86400
