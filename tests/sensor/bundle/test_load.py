import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Label
from chameleon_sensor.score.repeats import Repeats
from chameleon_trainer.simulate.site import site


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "bundle")


def rewrite(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def replace_autoencoder(folder, content):
    (folder / "autoencoder.onnx").write_bytes(content)
    rewrite(folder, lambda manifest: manifest["autoencoder"].update(sha256=hashlib.sha256(content).hexdigest()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda it: it.update(format=2), "format 2"),
        (lambda it: it.pop("thresholds"), "damaged"),
        (lambda it: it["classifier"].update(sha256="0"), "hash"),
        (lambda it: it["classifier"].update(file="../classifier.onnx"), "damaged"),
        (lambda it: it["classifier"]["features"].append("moon_phase"), "moon_phase"),
        (lambda it: it["autoencoder"]["features"].pop(), "cannot be run"),
    ],
)
def test_a_bad_manifest_is_refused_with_the_cause(folder, change, cause):
    rewrite(folder, change)
    with pytest.raises(UserError, match=cause):
        load_bundle(folder)


def test_a_file_that_is_no_model_is_refused(folder):
    replace_autoencoder(folder, b"no model")
    with pytest.raises(UserError, match="cannot be run"):
        load_bundle(folder)


def test_a_model_that_names_other_files_is_refused(folder, monkeypatch):
    monkeypatch.chdir(folder)
    model = onnx.load("autoencoder.onnx")
    onnx.save(model, "autoencoder.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    replace_autoencoder(folder, (folder / "autoencoder.onnx").read_bytes())
    with pytest.raises(UserError, match="cannot be run"):
        load_bundle(folder)


def test_the_screen_settles_most_rows_and_keeps_the_evidence():
    bundle = load_bundle(STARTER)
    rows = site(4, 8, 1, infected=["worm-bot", "guess-many"]).rows()
    extracted = Extractor().extract(rows)
    screened, full = bundle.malicious(extracted, Repeats()), bundle.classifier(extracted.features)
    threshold = bundle.manifest.thresholds.malicious
    assert np.mean(screened != full) > 0.6
    kept = screened[(full > threshold) & (rows["label"] == Label.MALICIOUS)] > threshold
    assert kept[:100].all()
    assert kept.mean() > 0.95
    assert np.mean(screened[full < threshold] > threshold) < 0.001
