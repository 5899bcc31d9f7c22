"""A candidate that differs from the live bundle only where the feed shows that to be wrong.

Training anew moves every borderline verdict, so by chance alone it would often fail a gate that allows no new false
incident, and it would blur what real malware once taught. Here the feed's rows teach their labels, while the
simulator's rows teach the live classifier's own scores, and so hold it in place everywhere else.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import xgboost
from msgspec.structs import replace

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import MANIFEST, Screen, read_model
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.files import staged
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.models.export import check_parity, export_booster
from chameleon_trainer.models.lineage import INHERITED, Ancestor, margins
from chameleon_trainer.models.trees import EVERY_COLUMN, Floats, Trees
from chameleon_trainer.recipe.choose import importance
from chameleon_trainer.recipe.lessons import Lessons, Material, gather
from chameleon_trainer.recipe.pack import PARITY_ROWS, model_entry
from chameleon_trainer.recipe.progress import tell
from chameleon_trainer.recipe.scene import Flags
from chameleon_trainer.recipe.screen import imitate

TREES = 50
BINS = 128
# Where the live model is sure, the loss has almost no curvature, which is what XGBoost measures a leaf by. With its
# usual floor it could not cut such rows out, and with no cap on a step it would overshoot onto their neighbours.
SETTINGS = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "max_depth": 6,
    "eta": 0.5,
    "max_delta_step": 2,
    "min_child_weight": 0,
    "gamma": 4,
    "colsample_bynode": 0.7,
    "max_bin": BINS,
    "nthread": 1,
}
SIMULATION = 0.5  # of a full training run's: it has only to hold the model still
# Of a row that the live bundle gets wrong, against its weight in a full run. Grafts are many, and weigh much already.
RECORDED_WEIGHT, GRAFTED_WEIGHT = 40, 0.5
SURE = 0.98
FIRST_ALERT = "calibrated_alert"  # a key of `trained_on`: the alert threshold as a full run last set it


def _targets(material: Material, captures: Sequence[Capture], live: Bundle) -> tuple[Lessons, Floats, Flags]:
    """The lessons, weighted for mending; the score that each should get; and which are of the feed's attacks."""
    lessons, names = material.lessons, {capture.name for capture in captures}
    attack = np.array([scene.attack == "recorded" for scene in material.scenes])[lessons.scene] & lessons.malicious
    recorded = np.array([scene.name in names for scene in material.scenes])[lessons.scene]
    scores, threshold = live.classifier(lessons.features), live.manifest.thresholds.malicious
    missed, mistaken = attack & (scores <= threshold), recorded & ~lessons.malicious & (scores > threshold)
    targets = np.where(missed, SURE, np.where(mistaken, 1 - SURE, scores)).astype(np.float32)
    weights = lessons.weights * np.where(missed | mistaken, np.where(recorded, RECORDED_WEIGHT, GRAFTED_WEIGHT), 1)
    return Lessons(lessons.features, lessons.malicious, weights.astype(np.float32), lessons.scene), targets, attack


def _grow(lessons: Lessons, targets: Floats, margin: Floats | None, columns: tuple[int, ...], seed: int) -> Trees:
    rows = lessons.features.take(columns, axis=1)
    data = xgboost.QuantileDMatrix(rows, targets, weight=lessons.weights, base_margin=margin, max_bin=BINS, nthread=1)
    return Trees(xgboost.train(SETTINGS | {"seed": seed}, data, TREES), columns)


def mend(captures: Sequence[Capture], out: Path, *, parent: Path, version: str, seed: int, effort: float) -> None:
    """New trees correct the parent's, with any features that they need. Its autoencoder and thresholds stay."""
    live, ancestor = load_bundle(parent), Ancestor.of(parent)
    lessons, targets, attack = _targets(gather(captures, seed, SIMULATION * effort), captures, live)
    features, margin = lessons.features, margins(ancestor, lessons.features)
    tell(f"Correcting the live model's trees on {len(features):,} connections")
    columns = ancestor.columns
    if len(columns) < len(NAMES):
        gains = np.array(importance(_grow(lessons, targets, margin, EVERY_COLUMN, seed)))
        columns = tuple(dict.fromkeys([*columns, *np.flatnonzero(gains > gains.mean()).tolist()]))
    trees = _grow(lessons, targets, margin, columns, seed)
    scores = trees(features, margin)
    sifter = imitate(lessons, scores, attack, columns, live.manifest.thresholds.malicious, seed)

    graphs = {
        "classifier": ancestor.joined(export_booster(trees.booster)),
        "screen": export_booster(sifter.trees.booster),
    }
    some = slice(None, None, 1 + len(features) // PARITY_ROWS)
    for name, expected in {"classifier": scores[some], "screen": sifter.trees(features[some])}.items():
        check_parity(graphs[name], features[some].take(columns, axis=1), expected, name)
    classifier, screen = (model_entry(name, content, columns) for name, content in graphs.items())
    counts = {"captures": len(captures), "recorded_rows": sum(len(capture.rows) for capture in captures)}
    counts[FIRST_ALERT] = live.manifest.trained_on.get(FIRST_ALERT, live.manifest.thresholds.alert)
    manifest = replace(
        live.manifest,
        version=version,
        classifier=classifier,
        # A few rough trees cannot follow a narrow correction, so they may clear a row but never condemn one.
        screen=Screen(screen, sifter.low, 1.0),
        trained_on={"parent": live.manifest.version, INHERITED: ancestor.trees, **counts, "seed": seed},
        scores={},
    )
    with staged(out) as draft:
        draft.mkdir()
        (draft / manifest.autoencoder.file).write_bytes(read_model(parent, manifest.autoencoder))
        for name, content in graphs.items():
            (draft / f"{name}.onnx").write_bytes(content)
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
