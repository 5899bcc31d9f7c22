import csv
import importlib.util
import sys
from decimal import ROUND_DOWN, Decimal

import numpy as np
import pytest

from chameleon_sensor.read.block import Label, Mark, Proto
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.records.address import pack
from chameleon_trainer.simulate.addresses import ipv4, is_at
from chameleon_trainer.simulate.attacks import attack
from chameleon_trainer.simulate.devices import device
from chameleon_trainer.simulate.graft import disguise, graft
from chameleon_trainer.simulate.host import Host


@pytest.fixture(scope="module")
def donor():
    rng = np.random.default_rng(11)
    host = device(rng, "plug")
    return Host(attack(rng, host, 0, "lateral-movement").rows, host.address)


def test_a_graft_moves_the_attack_and_its_neighbours(host, donor, check_plausible):
    rows = graft(host, donor, host.at(0.25))
    bad = rows[rows["label"] == Label.MALICIOUS]
    check_plausible(rows)
    assert np.array_equal(rows[rows["label"] == Label.BENIGN], host.rows)
    assert bad["ts"].min() == pytest.approx(host.at(0.25), abs=0.001)
    assert is_at(bad, "orig", host.address).all()
    assert set(ipv4(bad, "resp") >> 8) == {host.place.net >> 8}


def test_a_graft_ends_with_the_host(host, donor):
    assert np.array_equal(graft(host, donor, host.end + 1), host.rows)


def test_a_disguise_keeps_the_attackers_tcp_on_one_port(host, donor):
    rows = disguise(donor, 443).rows
    assert len(rows) and set(rows["resp_p"]) == {443} and set(rows["proto"]) == {Proto.TCP}
    assert np.array_equal(graft(host, disguise(host, 443), host.start), host.rows)


@pytest.mark.parametrize("host_name", ["sifely-hub", "ubuntu-desktop-2"])
def test_grafts_are_the_scorecards(shared, host_name):
    spec = importlib.util.spec_from_file_location("scorecard", shared / "tools" / "scorecard.py")
    scorecard = sys.modules["scorecard"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorecard)
    folder = shared / "data" / "captures"
    index = list(csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"))

    def load(entry):
        path = folder / f"{entry['name']}.log.gz"
        rows = scorecard.read_capture(path)
        for row in rows:  # as the sensor reads times
            row["ts"] = str(Decimal(row["ts"]).quantize(Decimal("0.001"), ROUND_DOWN))
        return scorecard.Case("", "", entry["device"], rows), Host(read_all([path]).rows, entry["device"])

    def same(expected, rows):
        marks = {"-": Mark.UNSET, "F": Mark.REMOTE, "T": Mark.LOCAL}
        assert [float(row["ts"]) for row in expected] == rows["ts"].tolist()
        for side in ("orig", "resp"):
            addresses = {address: pack(address) for address in {row[f"id.{side}_h"] for row in expected}}
            assert [addresses[row[f"id.{side}_h"]] for row in expected] == rows[[f"{side}_hi", f"{side}_lo"]].tolist()
            assert [int(row[f"id.{side}_p"]) for row in expected] == rows[f"{side}_p"].tolist()
            assert [marks[row[f"local_{side}"]] for row in expected] == rows[f"local_{side}"].tolist()

    case, host = load(next(entry for entry in index if entry["name"] == host_name))
    onset = round(host.at(0.6), 3)
    port = scorecard.usual_connection(case, onset)["id.resp_p"]
    assert host.usual_port(onset) == int(port)
    for entry in index:
        if entry["kind"] in ("infected", "attack", "flood"):
            theirs, ours = load(entry)
            same(scorecard.graft(case, theirs, onset), graft(host, ours, onset))
            if (hidden := scorecard.disguise(theirs, port)).rows:
                same(scorecard.graft(case, hidden, onset), graft(host, disguise(ours, int(port)), onset))
