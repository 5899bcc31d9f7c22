"""Which candidates are tried. The measurements are given."""

from collections import Counter
from types import SimpleNamespace

import msgspec
import pytest

from chameleon_sensor.bundle.manifest import MANIFEST, read_manifest
from chameleon_trainer.adapt import contest
from chameleon_trainer.adapt.evidence import Showing
from chameleon_trainer.adapt.gate import Record
from chameleon_trainer.adapt.mend import FIRST_ALERT
from tests.support.releases import rule_bundle


def record(caught, false, anomalies=0):
    return Record(
        everything=Showing(false_anomalies=anomalies), simulated_false=false, simulated_caught=Counter(scan=caught)
    )


def made(_, out, version, **__):
    manifest = msgspec.structs.replace(read_manifest(rule_bundle(out, version)), trained_on={FIRST_ALERT: 4})
    (out / MANIFEST).write_bytes(msgspec.json.encode(manifest))


@pytest.mark.parametrize(
    ("candidates", "passed", "alert", "last"),
    [
        ([record(6, 5, anomalies=1)], True, 4, "the live trees, corrected"),
        ([record(5, 5)], False, 4, "the live trees, corrected"),
        ([record(6, 6), record(6, 5)], True, 4.4, "alerting at 4.4"),
        ([record(6, 6), record(4, 6)], False, 4.4, "alerting at 4.4"),
        ([record(6, 9)] * 4, False, 5.324, "alerting at 5.324"),
        ([record(5, 5, anomalies=1), record(5, 4)], True, 4, "a new autoencoder"),
    ],
)
def test_another_candidate_is_tried_only_for_a_reason(tmp_path, monkeypatch, candidates, passed, alert, last):
    records = iter([record(5, 5), *candidates])
    monkeypatch.setattr(contest, "measure", lambda folders, *_: [next(records) for _ in folders])
    monkeypatch.setattr(contest, "mend", made)
    monkeypatch.setattr(contest, "train", made)
    live, out = rule_bundle(tmp_path / "live", "live"), tmp_path / "out"
    site = SimpleNamespace(for_training=lambda name: [name])
    attempts = contest.Contest(live=live, out=out, version="next", seed=0, effort=1, say=print).run([site])
    assert (len(attempts), not attempts[-1].unmet) == (len(candidates), passed)
    assert last in attempts[-1].candidate and read_manifest(out).thresholds.alert == alert
