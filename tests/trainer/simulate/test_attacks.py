import numpy as np
import pytest

from chameleon_sensor.read.block import Label, Mark, Proto, State
from chameleon_sensor.records.address import pack
from chameleon_sensor.records.incident import KINDS
from chameleon_trainer.simulate.addresses import is_at
from chameleon_trainer.simulate.attacks import FAMILIES, attack
from chameleon_trainer.simulate.devices import device
from chameleon_trainer.simulate.host import Host


def hostile(host, family, seed=0, **options):
    done = attack(np.random.default_rng(seed), host, host.at(0.5), family, **options)
    return done.rows[done.kinds > 0]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_adds_its_rows_and_leaves_the_hosts(family, check_plausible):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        host = device(rng, max_rows=300)
        before = host.rows.copy()
        done = attack(rng, host, host.at(0.5), family, max_rows=200)
        bad = done.rows[done.kinds > 0]
        check_plausible(done.rows)
        assert np.array_equal(host.rows, before)
        assert np.array_equal(done.rows[np.isin(done.rows["uid"], before["uid"])], before)
        assert np.array_equal(done.rows["label"] == Label.MALICIOUS, done.kinds > 0)
        assert 0 < len(bad) <= len(done.rows) - len(before) <= 200
        assert done.onset - 0.001 <= bad["ts"].min() < done.onset + 100
        assert is_at(bad, "orig" if done.role == "suspect" else "resp", host.address).all()
        assert KINDS.index(done.kind) in done.kinds


def test_onset_zero_infects_from_the_first_row(host):
    done = attack(np.random.default_rng(0), host, 0, "dead-control")
    assert done.onset == host.start


def test_a_random_family_is_one_that_the_device_runs(host):
    drawn = {attack(np.random.default_rng(seed), host, 0, max_rows=20, overt=True).family for seed in range(80)}
    assert len(drawn) > 10
    assert all(FAMILIES[name].role == "suspect" and FAMILIES[name].overt for name in drawn)


def test_families_have_their_shapes(host):
    for seed in range(5):
        assert len(np.unique(hostile(host, "fast-scan", seed)["resp_lo"])) > 300
        assert len(np.unique(hostile(host, "port-scan", seed)["resp_p"])) > 15
        assert len(np.unique(hostile(host, "guess-one", seed)["resp_lo"])) == 1
        assert len(np.unique(hostile(host, "dead-control", seed)["resp_lo"])) <= 5
        assert hostile(host, "one-row-flood", seed)["orig_pkts"].max() > 1000
        assert len(np.unique(hostile(host, "spoofed-flood-in", seed)["orig_lo"])) > 90
    ports = {int(hostile(host, "hidden-beacon", seed, max_rows=20)["resp_p"][0]) for seed in range(20)}
    assert host.usual_port(host.end) in ports


@pytest.mark.parametrize("marked", [True, False])
def test_added_rows_take_on_the_logs_marks_and_the_devices_mac(host, marked):
    rows = host.rows.copy()
    rows["local_orig"] = rows["local_resp"] = Mark.LOCAL if marked else Mark.UNSET
    rows["orig_mac"] = 7
    bad = hostile(Host(rows, host.address), "slow-scan")
    assert set(bad["local_orig"]) == {Mark.LOCAL if marked else Mark.UNSET}
    assert set(bad["local_resp"]) == {Mark.REMOTE if marked else Mark.UNSET}
    assert set(bad["orig_mac"]) == {7}


@pytest.mark.parametrize("address", ["fd00:1::17", "192.168.7.7"])
def test_one_row_is_host_enough(host, address):
    rows = host.rows[:1].copy()
    rows["orig_hi"], rows["orig_lo"] = pack(address)
    for family in ("slow-scan", "lateral-movement", "dns-tunnel"):
        bad = hostile(Host(rows, address), family)
        assert len(bad) and is_at(bad, "orig", address).all()


def test_artefacts_do_not_tell_hostile_rows_from_harmless_ones():
    """Among completed TCP exchanges on port 443, a model that sees only Zeek's accidents can only guess."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import roc_auc_score

    def accidents(rows, rng):
        rows = rows[(rows["proto"] == Proto.TCP) & (rows["resp_p"] == 443) & (rows["state"] == State.SF)]
        rows = rows[rng.permutation(len(rows))[:3]]
        headers = (rows["orig_ip_bytes"] - rows["orig_bytes"]) / rows["orig_pkts"]
        letters = rows["history"].astype("S10").view(np.uint8).reshape(-1, 10)
        address = rows["resp_lo"] >> 24 & 255, rows["resp_lo"] & 255
        fractions = rows["ts"] % 1, rows["duration"] * 1000 % 1
        return np.column_stack([rows["orig_p"], headers, *address, *fractions, rows["service"] == b"", letters])

    samples = []
    for seed in range(700):
        rng = np.random.default_rng(seed)
        host = device(rng, "appliance", max_rows=200, fresh=False)
        harmless, bad = accidents(host.opened, rng), accidents(hostile(host, "hidden-beacon", seed, max_rows=20), rng)
        if len(harmless) and len(bad):
            samples.append((np.vstack([harmless, bad]), np.repeat([0, 1], [len(harmless), len(bad)])))
    assert len(samples) > 150
    (x, y), (held_x, held_y) = ([np.concatenate(part) for part in zip(*samples[i::2], strict=True)] for i in (0, 1))
    model = HistGradientBoostingClassifier(max_iter=30, random_state=0).fit(x, y)
    assert roc_auc_score(held_y, model.predict_proba(held_x)[:, 1]) < 0.6
