"""A candidate that differs from the live bundle only where the feed shows that to be wrong.

Training anew moves every borderline verdict, so by chance alone it would often fail a gate that allows no new false
incident, and it would blur what real malware once taught. Here the feed's rows teach their labels, while the
simulator's rows teach the live classifier's own scores, and so hold it in place everywhere else.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import Screen, read_model
from chameleon_sensor.features.catalogue import NAMES
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.models.lineage import Ancestor, margins
from chameleon_trainer.models.trees import EVERY_COLUMN, Floats, Shape, grow
from chameleon_trainer.recipe.choose import corrective_columns
from chameleon_trainer.recipe.lessons import Lessons, Material, gather
from chameleon_trainer.recipe.pack import export_trees, model_entry, write_bundle
from chameleon_trainer.recipe.progress import tell
from chameleon_trainer.recipe.scene import Flags
from chameleon_trainer.recipe.screen import imitate

# Where the live model is sure, the loss has almost no curvature, which is what XGBoost measures a leaf by. With its
# usual floor it could not cut such rows out, and with no cap on a step it would overshoot onto their neighbours.
SHAPE = Shape(50, 6, 0.5, sampled=0.6, monotone=False, damping=1, least_leaf=0, pruning=4, step=2, bins=128)
SIMULATION = 0.2  # of a full training run's: it has only to hold the model still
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


def mend(captures: Sequence[Capture], out: Path, *, parent: Path, version: str, seed: int, effort: float) -> None:
    """New trees correct the parent's, with any features that they need. Its autoencoder and thresholds stay."""
    live, ancestor = load_bundle(parent), Ancestor.of(parent)
    lessons, targets, attack = _targets(gather(captures, seed, SIMULATION * effort), captures, live)
    features, margin = lessons.features, margins(ancestor, lessons.features)
    tell(f"Correcting the live model's trees on {len(features):,} connections")
    correct = partial(grow, features, targets, lessons.weights, SHAPE, seed=seed, margin=margin)
    columns = ancestor.columns
    if len(columns) < len(NAMES):
        columns = corrective_columns(columns, correct(EVERY_COLUMN))
    trees = correct(columns)
    scores = trees(features, margin)
    sifter = imitate(lessons, scores, attack, live.manifest.thresholds.malicious, seed)

    graphs = export_trees(features, trees, sifter.trees, ancestor)
    unusual = live.manifest.autoencoder
    graphs["autoencoder"] = read_model(parent, unusual), [NAMES.index(name) for name in unusual.features]
    classifier, screen, autoencoder = (model_entry(name, *graph) for name, graph in graphs.items())
    counts = {"captures": len(captures), "recorded_rows": sum(len(capture.rows) for capture in captures)}
    counts[FIRST_ALERT] = live.manifest.trained_on.get(FIRST_ALERT, live.manifest.thresholds.alert)
    manifest = replace(
        live.manifest,
        version=version,
        classifier=classifier,
        autoencoder=autoencoder,
        screen=Screen(screen, sifter.low),
        trained_on={"parent": live.manifest.version, **counts, "seed": seed},
        scores={},
    )
    write_bundle(out, manifest, graphs)
