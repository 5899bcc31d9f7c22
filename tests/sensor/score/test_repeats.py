import numpy as np
import pytest

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.history import table
from chameleon_sensor.read.block import Label
from chameleon_sensor.score.repeats import Repeats
from chameleon_trainer.simulate.site import site

LOW = 0.1


@pytest.fixture(scope="module")
def log():
    """A home with a scan and a dead server, whose rows carry their own numbers for a classifier to give back."""
    extracted = Extractor().extract(site(4, 6, 1, infected=["fast-scan", "dead-control"]).rows())
    extracted.features[:, NAMES.index("duration")] = np.arange(len(extracted.rows))
    return extracted


def sources(log, repeats=None, *, rough=0.5, model=0):
    """For each row, the number of the row whose score it gets."""
    scores = np.full(len(log.rows), rough, np.float32)
    (repeats or Repeats()).refine(log, scores, LOW, lambda rows: rows[:, NAMES.index("duration")].copy(), model)
    return scores


def test_a_row_that_the_screen_clears_keeps_its_score(log):
    assert (sources(log, rough=LOW) == np.float32(LOW)).all()


def test_an_attack_is_scored_in_full_at_first_and_then_seldom(log):
    own = sources(log) == np.arange(len(log.rows))
    attack = log.outbound & (log.rows["label"] == Label.MALICIOUS)
    attackers, counts = np.unique(log.rows["orig_lo"][attack], return_counts=True)
    assert len(attackers) == 2
    for attacker in attackers:
        assert own[attack & (log.rows["orig_lo"] == attacker)][:25].all()
    assert 1 / 32 <= own[attack & (log.rows["orig_lo"] == attackers[counts.argmax()])].mean() < 0.1


def test_a_score_is_borrowed_only_from_an_earlier_row_of_the_same_device_and_behaviour(log):
    source, rows = sources(log).astype(int), log.rows
    assert (source <= np.arange(len(rows))).all()
    assert np.bincount(source).max() == 32
    same = {name: (rows[name] == rows[name][source])[log.outbound] for name in ("orig_lo", "resp_lo", "resp_p")}
    assert same["orig_lo"].all()
    assert (same["resp_lo"] | same["resp_p"] | (rows["proto"] == 3)[log.outbound]).all()


@pytest.mark.parametrize("seed", range(3))
def test_cuts_and_restarts_change_no_score(log, seed):
    cuts = np.sort(np.random.default_rng(seed).integers(len(log.rows), size=40))
    repeats, scores = Repeats(), []
    for part in np.split(np.arange(len(log.rows)), cuts):
        scores.append(sources(log.take(part), repeats))
        saved, repeats = table.save(repeats.tables, 0), Repeats()
        table.load(repeats.tables, [saved])
    np.testing.assert_array_equal(np.concatenate(scores), sources(log))


@pytest.mark.parametrize("change", [{"model": 1}, {"rough": 0.9}])
def test_another_bundle_or_another_score_of_the_screen_borrows_nothing(log, change):
    repeats, half = Repeats(), len(log.rows) * 3 // 4
    earlier, later = (log.take(part) for part in np.split(np.arange(len(log.rows)), [half]))
    assert sources(log)[half:].min() < half
    sources(earlier, repeats)
    assert sources(later, repeats, **change).min() == half
