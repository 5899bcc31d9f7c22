from collections import Counter
from dataclasses import replace

import pytest

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.read.block import Label
from chameleon_trainer.adapt.evidence import Showing, on_everything, on_held_out
from chameleon_trainer.adapt.gate import MOST_BYTES, Record, decide
from chameleon_trainer.feed.ranking import Labels, Source
from chameleon_trainer.feed.sites import Site
from tests.support.feed import Feed, calls, merged
from tests.support.releases import rule_bundle

OLD, NEW = ("old.pcap", "10.0.0.1"), ("new.pcap", "10.0.0.2")
LIVE = Record(
    held_out=Showing(2, {OLD, NEW}, {OLD}),
    everything=Showing(5, {OLD, NEW}, {OLD}, accused={OLD}, damned={OLD}),
    simulated_false=7,
    simulated_attacks=500,
    simulated_caught=Counter(scan=400, beacon=12),
)
BETTER = replace(LIVE, held_out=Showing(2, {OLD, NEW}, {OLD, NEW}))
SAME = {"held_out": LIVE.held_out}


@pytest.mark.parametrize(
    ("change", "unmet"),
    [
        ({}, []),
        ({"simulated_caught": Counter(scan=390, beacon=12)}, []),
        ({"simulated_caught": Counter(scan=389, beacon=12)}, ["simulated catches hold"]),
        ({"simulated_caught": Counter(scan=420, beacon=6)}, ["simulated catches hold"]),
        ({"simulated_false": 8}, ["false incidents do not rise"]),
        ({"held_out": replace(BETTER.held_out, false_incidents=3)}, ["false incidents do not rise"]),
        ({"everything": replace(LIVE.everything, false_incidents=6)}, ["false incidents do not rise"]),
        ({"held_out": Showing(1, {OLD, NEW}, {NEW})}, ["no real capture is forgotten"]),
        ({"everything": replace(LIVE.everything, caught={NEW})}, ["no real capture is forgotten"]),
        ({"everything": replace(LIVE.everything, accused=set())}, ["no high incident is silenced by a folder alone"]),
        ({"slowdown": 4.5}, ["it fits a gateway"]),
        ({"size": MOST_BYTES + 1}, ["it fits a gateway"]),
        (SAME, ["something improves"]),
        ({**SAME, "everything": replace(LIVE.everything, caught={OLD, NEW})}, ["something improves"]),
        ({**SAME, "simulated_false": 6}, []),
        ({**SAME, "simulated_false": 6, "simulated_caught": Counter(scan=399, beacon=12)}, ["something improves"]),
    ],
)
def test_each_condition_can_stop_a_candidate(change, unmet):
    assert [each.name for each in decide(LIVE, replace(BETTER, **change)) if not each.met] == unmet


@pytest.fixture
def bulky(tmp_path):
    return load_bundle(rule_bundle(tmp_path / "bundle", "bulky", "sent_bytes", 5000))


def sites(tmp_path, *hours, source=Source.COLUMN):
    """One site. Each hour has ordinary traffic, and then some of the given size and label. The second is held out."""
    feed = Feed(tmp_path)
    for hour, (size, label) in enumerate(hours):
        extra = calls(50, 3600 * hour, port=9000, size=size, label=label)
        feed.put(f"unlabelled/site/{hour}.log", merged(calls(60, 3600 * hour), extra))
    feed.take()
    (stream,) = feed.streams().values()
    labels = Labels.from_column(stream.rows["label"])
    labels.source[~labels.open] = source
    return [Site(stream, labels)]


def test_an_attack_that_training_saw_earns_no_held_out_catch(tmp_path, bulky):
    site = sites(tmp_path, (9000, Label.MALICIOUS), (100, Label.MALICIOUS), (9000, Label.MALICIOUS))
    showing = on_held_out(bulky, site)
    assert (showing.attacks, showing.caught) == ({("unlabelled/site/1.log", "192.168.1.9")}, set())
    assert len(on_everything(bulky, site).caught) >= 2


def test_a_held_out_attack_is_caught_but_never_on_the_ensembles_word(tmp_path, bulky):
    hours = (100, Label.NONE), (9000, Label.MALICIOUS)
    assert len(on_held_out(bulky, sites(tmp_path / "a", *hours)).caught) == 1
    assert on_everything(bulky, sites(tmp_path / "b", *hours, source=Source.ENSEMBLE)) == Showing()


@pytest.mark.parametrize(
    ("label", "source", "false", "damned"),
    [(Label.BENIGN, Source.FOLDER, 1, 1), (Label.BENIGN, Source.COLUMN, 1, 0), (Label.NONE, Source.NONE, 0, 0)],
)
def test_an_incident_is_false_only_on_rows_known_to_be_benign(tmp_path, bulky, label, source, false, damned):
    showing = on_held_out(bulky, sites(tmp_path, (100, Label.NONE), (9000, label), source=source))
    assert (showing.false_incidents, len(showing.damned)) == (false, damned)
