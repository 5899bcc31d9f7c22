"""A candidate that differs from the live bundle only where the feed shows that to be wrong.

Training anew moves every borderline verdict, so by chance alone it would often fail a gate that allows no new false
incident, and it would blur what real malware once taught. Here the feed's rows teach their labels, while the
simulator's rows teach the live classifier's own scores, and so hold it in place everywhere else.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import MANIFEST, Model, Screen, read_model
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.files import staged
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.models.export import check_parity, export_booster
from chameleon_trainer.models.lineage import INHERITED, Ancestor, margins
from chameleon_trainer.models.trees import EVERY_COLUMN, Floats, Shape, grow
from chameleon_trainer.recipe.choose import importance
from chameleon_trainer.recipe.lessons import Lessons, Material, gather
from chameleon_trainer.recipe.pack import PARITY_ROWS
from chameleon_trainer.recipe.progress import tell
from chameleon_trainer.recipe.scene import Flags
from chameleon_trainer.recipe.screen import imitate

SHAPE = Shape(trees=50, depth=5, rate=0.4, sampled=0.7, monotone=False)
SIMULATION = 0.5  # of a full training run's: it has only to hold the model still
FEED_WEIGHT = 4  # of a row that the live bundle gets wrong, against its weight in a full run
SURE = 0.98
FIRST_ALERT = "calibrated_alert"  # a key of `trained_on`: the alert threshold as a full run last set it


def _targets(material: Material, captures: Sequence[Capture], live: Bundle) -> tuple[Lessons, Floats, Flags]:
    """The lessons, weighted for mending; the score that each should get; and which are of the feed's attacks."""
    lessons, names = material.lessons, {capture.name for capture in captures}
    attack = np.array([scene.attack == "recorded" for scene in material.scenes])[lessons.scene] & lessons.malicious
    benign = np.array([scene.name in names for scene in material.scenes])[lessons.scene] & ~lessons.malicious
    scores, threshold = live.classifier(lessons.features), live.manifest.thresholds.malicious
    missed, mistaken = attack & (scores <= threshold), benign & (scores > threshold)
    targets = np.where(missed, SURE, np.where(mistaken, 1 - SURE, scores)).astype(np.float32)
    weights = np.where(missed | mistaken, FEED_WEIGHT * lessons.weights, lessons.weights)
    return Lessons(lessons.features, lessons.malicious, weights, lessons.scene), targets, attack


def mend(captures: Sequence[Capture], out: Path, *, parent: Path, version: str, seed: int, effort: float) -> None:
    """New trees correct the parent's, with any features that they need. Its autoencoder and thresholds stay."""
    live, ancestor = load_bundle(parent), Ancestor.of(parent)
    lessons, targets, attack = _targets(gather(captures, seed, SIMULATION * effort), captures, live)
    features, margin = lessons.features, margins(ancestor, lessons.features)
    tell(f"Correcting the live model's trees on {len(features):,} connections")
    columns = ancestor.columns
    if len(columns) < len(NAMES):
        gains = np.array(
            importance(grow(features, targets, lessons.weights, SHAPE, EVERY_COLUMN, seed=seed, margin=margin))
        )
        columns = tuple(dict.fromkeys([*columns, *np.flatnonzero(gains > gains.mean()).tolist()]))
    trees = grow(features, targets, lessons.weights, SHAPE, columns, seed=seed, margin=margin)
    scores = trees(features, margin)
    sifter = imitate(lessons, scores, attack, columns, live.manifest.thresholds.malicious, seed)

    graphs = {
        "classifier": ancestor.joined(export_booster(trees.booster)),
        "screen": export_booster(sifter.trees.booster),
    }
    some = slice(None, None, 1 + len(features) // PARITY_ROWS)
    for name, expected in {"classifier": scores[some], "screen": sifter.trees(features[some])}.items():
        check_parity(graphs[name], features[some].take(columns, axis=1), expected, name)
    classifier, screen = (
        Model(f"{name}.onnx", hashlib.sha256(content).hexdigest(), [NAMES[column] for column in columns])
        for name, content in graphs.items()
    )
    counts = {"captures": len(captures), "recorded_rows": sum(len(capture.rows) for capture in captures)}
    counts[FIRST_ALERT] = live.manifest.trained_on.get(FIRST_ALERT, live.manifest.thresholds.alert)
    manifest = replace(
        live.manifest,
        version=version,
        classifier=classifier,
        screen=Screen(screen, sifter.low, sifter.high),
        trained_on={"parent": live.manifest.version, INHERITED: ancestor.trees, **counts, "seed": seed},
        scores={},
    )
    with staged(out) as draft:
        draft.mkdir()
        (draft / manifest.autoencoder.file).write_bytes(read_model(parent, manifest.autoencoder))
        for name, content in graphs.items():
            (draft / f"{name}.onnx").write_bytes(content)
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
