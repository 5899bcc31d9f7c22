import tracemalloc

import numpy as np
import pytest

from chameleon_sensor.read.block import Label
from chameleon_sensor.records.address import pack_mac
from chameleon_trainer.simulate import streams
from chameleon_trainer.simulate.addresses import is_at
from chameleon_trainer.simulate.devices import DEVICE_KINDS
from chameleon_trainer.simulate.order import ended, written
from chameleon_trainer.simulate.site import site
from chameleon_trainer.simulate.upsets import UPSETS


def test_a_site_has_every_kind_and_is_in_zeeks_order(check_plausible, monkeypatch):
    monkeypatch.setattr(streams, "_GATHERED", 5000)
    lan = site(1, 20, 1)
    rows = lan.rows()
    check_plausible(rows)
    assert {member.kind for member in lan.devices} == set(DEVICE_KINDS)
    assert all(is_at(rows, "orig", member.address).any() for member in lan.devices if member.kind != "sensor")
    assert (rows["label"] == Label.BENIGN).all()
    assert (np.diff(written(rows[ended(rows) < lan.end])) >= 0).all()
    assert np.array_equal(rows, lan.rows())


def test_a_week_has_every_upset():
    assert {name for script in site(5).scripts for name, _, _ in script.upsets} == set(UPSETS)


@pytest.mark.parametrize("count", [1, 2, 200, 201, 1000])
def test_devices_have_their_own_addresses(count):
    members = site(count, count).devices
    assert len({it.address for it in members}) == len({it.mac for it in members}) == count


def test_an_infection_changes_nothing_else():
    clean, lan = site(2, 5, 1).rows(), site(2, 5, 1, infected=["port-scan"], attack_rows=300)
    rows, victim = lan.rows(), lan.devices[0]
    bad = rows[rows["label"] == Label.MALICIOUS]
    assert 0 < len(bad) <= 300 and is_at(bad, "orig", victim.address).all()
    assert bad["ts"].min() == pytest.approx(victim.onset, abs=2)
    assert np.array_equal(rows[np.isin(rows["uid"], clean["uid"])], clean)


def test_a_device_keeps_its_habits_from_one_stretch_of_time_to_the_next():
    lan = site(4, 3, 6)
    for script in lan.scripts:
        script.upsets.clear()
    rows = lan.rows()
    for member in lan.devices:
        own = rows[is_at(rows, "orig", member.address)]
        early = own["ts"] < lan.start + 3 * 86400
        assert np.isin(own["resp_p"][~early], own["resp_p"][early]).mean() > 0.9


def test_identities():
    lan = site(3, 4, 0.2, identities=True)
    block = next(lan.blocks())
    for member in lan.devices:
        own = block.rows[is_at(block.rows, "orig", member.address)]
        assert set(own["orig_mac"]) == {pack_mac(member.mac)}
        assert {block.names[key] for key in own["orig_name"].tolist()} == {member.name}


def test_memory_does_not_grow_with_the_span(monkeypatch):
    monkeypatch.setattr(streams, "_GATHERED", 20_000)
    tracemalloc.start()
    count = sum(len(block.rows) for block in site(6, 10, 20).blocks())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count > 1_000_000
    assert peak < 130e6  # all the rows would take over 220 MB
