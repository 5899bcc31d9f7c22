import numpy as np
import pytest

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Mark, Proto
from chameleon_sensor.records.rule import Policy
from tests.support.traffic import DEVICE, UNANSWERED, calls, features_of, fed, joined, merged, routine

HOUR, DAY = 3600, 86400
CAMERA, PHONE = 0x02AA00000001, 0x02AA00000002


def devices(rows, **policy):
    return sorted((it.address, it.mac, it.connections) for it in fed(rows, Policy(**policy)).devices())


def test_a_mac_keeps_its_history_and_the_heir_to_its_address_starts_fresh():
    moved, heir = calls(13 * HOUR, "192.168.1.77", orig_mac=CAMERA), calls(13 * HOUR + 60, orig_mac=PHONE)
    rows = joined(routine(orig_mac=CAMERA), moved, heir)
    assert features_of(rows)["endpoint_count"][-2:].round(-2).tolist() == [100, 0]
    assert devices(rows) == [(DEVICE, "02:aa:00:00:00:02", 1), ("192.168.1.77", "02:aa:00:00:00:01", 145)]


def test_a_connection_from_before_a_move_does_not_undo_it():
    old = calls(11 * HOUR, orig_mac=CAMERA, duration=HOUR + 100)
    rows = merged(routine(orig_mac=CAMERA), calls([12 * HOUR, 12 * HOUR + 200], "192.168.1.77", orig_mac=CAMERA), old)
    assert devices(rows) == [("192.168.1.77", "02:aa:00:00:00:01", 147)]


def test_ipv6_addresses_belong_to_their_mac():
    others = calls(13 * HOUR + np.arange(3), ["fd00::1", "fd00::2", "fe80::5"], "2606:4700::1", orig_mac=CAMERA)
    assert devices(joined(routine(orig_mac=CAMERA), others)) == [(DEVICE, "02:aa:00:00:00:01", 147)]


def test_addresses_behind_a_router_are_told_apart():
    addresses = [f"10.0.0.{n}" for n in (1, 2, 3, 4, 5)]
    found = devices(calls(np.arange(200), addresses * 40, orig_mac=CAMERA))
    assert [address for address, _, _ in found] == addresses
    assert all(37 <= connections <= 43 for _, _, connections in found)


def test_short_lived_macs_make_way_for_a_camera():
    guests = np.arange(5000)
    addresses = [f"10.0.{n % 4}.{n % 250 + 1}" for n in guests]
    camera = calls(30 * DAY + np.arange(0, HOUR, 60), orig_mac=CAMERA)
    found = devices(joined(calls(guests * 500, addresses, orig_mac=0x06BB00000000 + guests), camera))
    assert len(found) <= 2048
    assert (DEVICE, "02:aa:00:00:00:01", 60) in found


def test_a_device_that_has_left_expires():
    stays = calls(np.arange(0, 32 * DAY, 600), "192.168.1.9")
    assert [address for address, _, _ in devices(merged(routine(), stays))] == ["192.168.1.9"]


def test_a_newcomer_takes_an_expired_devices_memory_but_not_its_past():
    stays = calls(np.arange(0, 32 * DAY, 600), "192.168.1.9")
    rows, extractor = joined(merged(routine(), stays), calls(32 * DAY, "192.168.1.10")), Extractor()
    features = dict(zip(NAMES, extractor.extract(rows).features.T, strict=True))
    assert extractor.roster.census(extractor.clock.now) == ([0, 1], 0)
    assert (features["known_seconds"][-1], features["endpoint_count"][-1]) == (0, 1)


def test_spoofed_addresses_push_out_no_device():
    spoofed = calls(12 * HOUR + np.arange(20000) / 1000, "10.0.0.0", **UNANSWERED)
    spoofed["orig_lo"] += np.arange(20000, dtype=np.uint64) * 2
    rows = joined(routine(), spoofed, calls(12 * HOUR + 30))
    tally = fed(rows).tally()
    assert (tally.devices, tally.on_probation) == (1, 256)
    assert features_of(rows)["endpoint_count"][-1] > 100


@pytest.mark.parametrize("group", ["255.255.255.255", "224.0.0.251", "ff02::fb", "192.168.1.255"])
def test_a_group_is_neither_a_device_nor_a_peer(group):
    rows = calls(np.arange(5), resp=group, **UNANSWERED, proto=Proto.UDP, local_orig=Mark.LOCAL, local_resp=Mark.LOCAL)
    features = features_of(rows)
    assert fed(rows).tally().on_probation == 1
    assert features["broadcast"].all()
    assert not features["dead_hours"].any()
    assert not features["failed"].any()


def test_a_global_prefix_is_named_until_it_is_configured():
    rows = calls(np.arange(4), "2a02:1:2:3::9", [f"2606:{n}::1" for n in range(4)], local_orig=Mark.REMOTE)
    tally = fed(rows).tally()
    assert (tally.no_local_end, tally.likely_prefix) == (4, "2a02:1:2:3::/64")
    assert devices(rows, networks=("2a02:1:2:3::/64",)) == [("2a02:1:2:3::9", None, 4)]


def test_marks_overrule_private_ranges():
    assert devices(calls(0, local_orig=Mark.REMOTE, local_resp=Mark.LOCAL)) == [("52.1.2.3", None, 1)]


def test_an_address_that_was_called_before_its_mac_used_it_is_one_device():
    rows = joined(
        calls(0, "fd00::1", "2606::1", orig_mac=CAMERA), calls(1, "45.1.1.1", DEVICE), calls(2, orig_mac=CAMERA)
    )
    assert [(address, mac) for address, mac, _ in devices(rows)] == [(DEVICE, "02:aa:00:00:00:01")]
