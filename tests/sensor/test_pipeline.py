import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.errors import UserError
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.logs import join
from chameleon_trainer.simulate.interim import with_interim_rows
from chameleon_trainer.simulate.site import START as SITE_START
from chameleon_trainer.simulate.site import site
from tests.support.traffic import START, UNANSWERED, calls, merged, sweep


@functools.cache
def crowded():
    """A site with attacks, and so many passing addresses that every table overflows."""
    attacks = ("port-scan", "worm-bot", "spoofed-flood-in", "dead-control")
    home = join(site(3, 7, 0.8, infected=attacks, identities=True, attack_rows=2500, onsets=(0.2, 0.5)).blocks())
    times = SITE_START - START + 30000 + np.arange(3000) * 3
    guests, spoofed = calls(times, "10.200.0.0"), calls(times + 1, "10.100.0.0", **UNANSWERED)
    late = sweep(SITE_START - START + 68000, orig="10.50.0.9")
    for rows in (guests, spoofed):
        rows["orig_lo"] += np.arange(3000, dtype=np.uint64) * 2
    for rows in (guests, spoofed, late):
        rows["local_orig"] = home.rows["local_orig"].max()
    return Block(with_interim_rows(merged(home.rows, guests, spoofed, late)), home.names)


def replayed(cuts=(), restarts=False):
    log, bundle = crowded(), load_bundle(STARTER)
    pipeline, saved, features, incidents = Pipeline(bundle), [], [], {}
    for number, rows in enumerate(np.split(log.rows, sorted(cuts))):
        features.append(pipeline.feed(Block(rows, log.names)).extracted.features)
        incidents |= {incident.id: incident for incident in pipeline.incidents()}
        if restarts:
            saved = [pipeline.changes(full=True)] if number == 2 else [*saved, pipeline.changes()]
            pipeline = Pipeline(bundle)
            pipeline.restore(saved)
    return np.concatenate(features).tobytes(), incidents, pipeline.devices()


whole = functools.cache(replayed)


@settings(max_examples=15)
@given(st.data(), st.booleans())
def test_any_cut_into_batches_gives_the_same_features_and_incidents(data, restarts):
    places = data.draw(st.lists(st.integers(0, len(crowded().rows)), min_size=1, max_size=5))
    assert replayed([*places, *(place + 1 for place in places[:2])], restarts) == whole()


def test_that_log_exercises_full_tables_and_both_roles():
    _, incidents, devices = whole()
    assert len(devices) == 2048
    assert {(it.role, it.status) for it in incidents.values()} >= {("suspect", "open"), ("target", "closed")}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda blob: blob[:-9], "damaged"),
        (lambda blob: blob[:-9] + bytes(9), "damaged"),
        (lambda blob: b"\x92\x07" + blob[2:], "format 7"),
    ],
)
def test_saved_history_that_cannot_be_read_is_refused(spoil, cause):
    pipeline = Pipeline(load_bundle(STARTER))
    pipeline.feed(Block(calls(np.arange(9))))
    with pytest.raises(UserError, match=cause):
        Pipeline(load_bundle(STARTER)).restore([spoil(pipeline.changes())])
