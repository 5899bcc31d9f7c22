import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from chameleon_sensor.api import scan
from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.read.block import Block, Label
from chameleon_sensor.read.write import write_log
from chameleon_trainer.cli.main import main
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.data.folds import deal
from chameleon_trainer.models.lineage import Ancestor
from chameleon_trainer.recipe import pack as packing
from chameleon_trainer.recipe.cross_validate import Pairing
from chameleon_trainer.recipe.fit import Plan, fit
from chameleon_trainer.recipe.lessons import gather
from chameleon_trainer.recipe.stage import recorded_scenes
from tests.support.traffic import DEVICE, calls, joined, routine, strangers, sweep

EFFORT = 0.005
CAPTURES = [
    Capture("lock", "acme", "benign", DEVICE, routine(label=Label.BENIGN)),
    Capture("plug", "zenith", "benign", DEVICE, routine(label=Label.BENIGN, resp_p=8883)),
    Capture("worm", "worms", "attack", DEVICE, sweep(0, label=Label.MALICIOUS)),
    Capture("web", "web", "exposed", DEVICE, calls(np.arange(50), strangers(50), DEVICE, label=Label.MALICIOUS)),
]


def trainer(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(scope="module")
def material():
    return gather(CAPTURES, 0, EFFORT)


@pytest.fixture
def log(tmp_path):
    write_log(tmp_path / "conn.log", Block(routine()))
    return tmp_path / "conn.log"


def test_benign_logs_alone_give_a_repeatable_bundle_that_catches_a_scan(log, tmp_path):
    for name in "ab":
        result = trainer("train", "--benign", log, "--out", tmp_path / name, "--seed", 3, "--effort", EFFORT)
    assert "Searching with the swarm" in result.stderr
    assert (tmp_path / "a/manifest.json").read_bytes() == (tmp_path / "b/manifest.json").read_bytes()
    assert not scan(log, model=tmp_path / "a").incidents
    write_log(log, Block(joined(routine(), sweep(43200))))
    assert [(it.kind, it.alerts) for it in scan(log, model=tmp_path / "a").incidents] == [("scan", True)]


def test_train_destroys_no_folder(log, tmp_path):
    assert "holds more than a bundle" in trainer("train", "--benign", log, "--out", tmp_path, code=2).stderr
    assert log.exists()


def test_being_attacked_teaches_nothing_of_attacking(material):
    lessons = material.lessons
    (exposed,) = (scene for scene in recorded_scenes(CAPTURES, 0, EFFORT) if scene.name == "web")
    assert (exposed.negative.sum(), exposed.positive.sum()) == (50, 0)
    assert not lessons.features[lessons.malicious, NAMES.index("inbound")].any()


def test_a_fold_shares_no_group_with_its_training(material):
    clean, attacking = deal(CAPTURES)
    for fold in range(3):
        parts = material.split(material.without(()), clean | attacking, fold)
        training, left_out = (
            {group for n in np.flatnonzero(part) for group in material.scenes[n].groups} for part in parts
        )
        assert left_out
        assert not training & left_out


def test_every_graft_has_a_bundle_that_saw_neither_side():
    pairing = Pairing.of(CAPTURES)
    for host in ("acme", "zenith"):
        assert {host, "worms"} <= set(pairing.left_out(pairing.blind_to({host, "worms"})))


def test_nsga2_feeds_the_bundle_and_a_faulty_export_writes_nothing(material, tmp_path, monkeypatch):
    fitted = fit(material, material.without(()), {"acme": 0, "zenith": 1, "worms": 2, "web": 2}, Plan(0, "nsga2", 2))
    assert fitted.choice.above_mean < len(NAMES)
    assert packing.pack(fitted, tmp_path / "good", {}).classifier.features == [NAMES[n] for n in fitted.choice.columns]
    export = packing.export_booster
    monkeypatch.setattr(packing, "export_booster", lambda booster: export(booster[:2]))
    with pytest.raises(UserError, match="but the original gives"):
        packing.pack(fitted, tmp_path / "bad", {})
    assert [path.name for path in tmp_path.iterdir()] == ["good"]


def test_a_child_keeps_its_parents_trees_and_hands_on_just_those(material, tmp_path):
    parent, folds = Ancestor.of(STARTER), {"acme": 0, "zenith": 1, "worms": 2, "web": 2}
    fitted = fit(material, material.without(()), folds, replace(Plan(), ancestor=parent))
    packing.pack(fitted, tmp_path / "child", {}, ancestor=parent)
    features = material.lessons.features
    np.testing.assert_array_equal(Ancestor.of(tmp_path / "child").margin(features), parent.margin(features))
    assert read_manifest(tmp_path / "child").thresholds.alert >= parent.manifest.thresholds.alert
    sure = load_bundle(STARTER).classifier(features) > 0.99
    assert np.mean(load_bundle(tmp_path / "child").classifier(features)[sure] > 0.9) > 0.98


def test_cross_validation_scores_each_case_with_a_bundle_that_left_it_out(tmp_path):
    for capture in CAPTURES[:3]:
        write_log(tmp_path / f"{capture.name}.log", Block(capture.rows), labels=True)
    words = "evaluate", tmp_path, "--cross-validate", "--keep", tmp_path / "folds", "--effort", EFFORT, "--json"
    assert json.loads(trainer(*words).stdout)["recorded"]["grafts_caught"] == [2, 2]
    manifests = [read_manifest(folder).trained_on for folder in sorted((tmp_path / "folds").iterdir())]
    assert [(it["left_out"], it["captures"]) for it in manifests] == [
        (["lock", "worm"], {"benign": 1}),
        (["plug", "worm"], {"benign": 1}),
    ]
