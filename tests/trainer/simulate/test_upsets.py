import numpy as np
import pytest

from chameleon_sensor.read.block import Label
from chameleon_trainer.simulate.addresses import ipv4, is_at, is_public
from chameleon_trainer.simulate.devices import device
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.order import ended
from chameleon_trainer.simulate.site import site
from chameleon_trainer.simulate.upsets import UPSETS, upset


def outbound(host, start, end):
    rows = host.rows
    inside = (rows["ts"] >= start) & (rows["ts"] < end)
    return rows[inside & is_at(rows, "orig", host.address) & is_public(ipv4(rows, "resp"))]


@pytest.mark.parametrize("name", UPSETS)
def test_every_upset_changes_only_what_follows_its_onset(name, check_plausible):
    changed = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        host = device(rng, max_rows=600)
        before, onset = host.rows.copy(), host.at(0.5)
        rows = upset(rng, host, onset, name).rows
        check_plausible(rows)
        assert np.array_equal(host.rows, before)
        assert (rows["label"] == Label.BENIGN).all()
        assert np.array_equal(rows[ended(rows) < onset - 1], before[ended(before) < onset - 1])
        changed += not np.array_equal(rows, before)
    assert changed >= 8


@pytest.mark.parametrize("name", UPSETS)
def test_one_row_is_host_enough(name, host, check_plausible):
    tiny = Host(host.opened[:1], host.address)
    check_plausible(upset(np.random.default_rng(1), tiny, tiny.start, name).rows)


def test_nothing_on_the_internet_answers_in_an_outage():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        host = device(rng, "speaker", fresh=False)
        onset = host.at(0.5)
        during = outbound(upset(rng, host, onset, "outage"), onset, onset + 170)
        assert len(during) >= len(outbound(host, onset + 1, onset + 170))
        assert not during["resp_bytes"].any()


def open_at(host, moment):
    return np.count_nonzero(ended(outbound(host, 0, moment - 1)) > moment + 1)


@pytest.mark.parametrize("name", ["outage", "server-down"])
def test_no_session_lasts_through_the_loss_of_its_server(name):
    rng = np.random.default_rng(0)
    hosts = [device(rng, "plug", fresh=False) for _ in range(10)]
    assert sum(open_at(host, host.at(0.5)) for host in hosts) > 2
    assert not any(open_at(upset(rng, host, host.at(0.5), name), host.at(0.5)) for host in hosts)

    home = site(1, 10, 5)
    rows = home.rows()
    struck = [(it.member.address, onset) for it in home.scripts for kind, onset, _ in it.upsets if kind == name]
    assert struck
    assert not any(open_at(Host(rows, address), onset) for address, onset in struck)


def test_moved_servers_keep_their_ports_and_stay_moved(host):
    onset = host.at(0.5)
    moved = upset(np.random.default_rng(2), host, onset, "moved-servers")
    old, new = (outbound(it, onset, np.inf) for it in (host, moved))
    new = new[np.isin(new["uid"], old["uid"])]
    assert np.array_equal(old["resp_p"], new["resp_p"])
    assert (old["resp_lo"] != new["resp_lo"]).any()
    assert len(set(zip(old["resp_lo"], new["resp_lo"], strict=True))) == len(set(old["resp_lo"]))


def test_a_firmware_update_downloads(host):
    for seed in range(5):
        rows = upset(np.random.default_rng(seed), host, host.at(0.5), "firmware-update").rows
        assert rows["resp_bytes"][~np.isin(rows["uid"], host.rows["uid"])].sum() > 1e5
