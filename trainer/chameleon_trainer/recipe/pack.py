"""Writes fitted models as a bundle, if their ONNX graphs score as they do."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import MANIFEST, Manifest, Model, Screen
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.files import staged
from chameleon_trainer.models.export import check_parity, export_autoencoder, export_booster
from chameleon_trainer.models.lineage import Ancestor, margins
from chameleon_trainer.models.trees import Floats, Trees
from chameleon_trainer.recipe.fit import Fitted

Graphs = dict[str, tuple[bytes, Sequence[int]]]  # by name, each with its columns

PARITY_ROWS = 50_000
_FILES = {MANIFEST, "classifier.onnx", "autoencoder.onnx", "screen.onnx"}


def check_place(out: Path) -> None:
    """Refuse, before any work is done, a place where a bundle would destroy something else."""
    if out.exists() and not (out.is_dir() and {path.name for path in out.iterdir()} <= _FILES):
        raise UserError(f"{out} exists and holds more than a bundle; give a new folder as --out")
    out.parent.mkdir(parents=True, exist_ok=True)


def model_entry(name: str, content: bytes, columns: Sequence[int]) -> Model:
    return Model(f"{name}.onnx", hashlib.sha256(content).hexdigest(), [NAMES[column] for column in columns])


def _some(features: Floats) -> Floats:
    return features[:: 1 + len(features) // PARITY_ROWS]


def export_trees(features: Floats, trees: Trees, screen: Trees, ancestor: Ancestor | None) -> Graphs:
    """The classifier and the screen, checked on some of `features`."""
    features, classifier = _some(features), export_booster(trees.booster)
    graphs: Graphs = {
        "classifier": (ancestor.joined(classifier) if ancestor else classifier, trees.columns),
        "screen": (export_booster(screen.booster), screen.columns),
    }
    expected = {"classifier": trees(features, margins(ancestor, features)), "screen": screen(features)}
    for name, (content, columns) in graphs.items():
        check_parity(content, features.take(columns, axis=1), expected[name], name)
    return graphs


def write_bundle(out: Path, manifest: Manifest, graphs: Graphs) -> None:
    with staged(out.resolve()) as draft:
        draft.mkdir()
        for name, (content, _) in graphs.items():
            (draft / f"{name}.onnx").write_bytes(content)
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        load_bundle(draft)
        if out.exists():
            shutil.rmtree(out.resolve())


def _scores(fitted: Fitted) -> dict[str, Any]:
    rehearsed = {key: value for key, value in asdict(fitted.calibration).items() if key != "thresholds"}
    scores: dict[str, Any] = {"calibration_mostly_simulated": rehearsed}
    if choice := fitted.choice:
        scores["selection"] = {
            "trees": choice.shape.trees,
            "depth": choice.shape.depth,
            "rate": choice.shape.rate,
            "chosen_by_method": choice.above_mean,
            "left_out_f1": round(choice.f1, 4),
            "left_out_f1_all_features": round(choice.f1_all, 4),
        }
    return scores


def pack(
    fitted: Fitted,
    out: Path,
    trained_on: dict[str, Any],
    *,
    ancestor: Ancestor | None = None,
    version: str | None = None,
) -> Manifest:
    """Without a `version`, the bundle is named after its content, so the same seed gives the same bundle."""
    check_place(out)
    graphs = export_trees(fitted.lessons.features, fitted.trees, fitted.sifter.trees, ancestor)
    unusual = _some(fitted.lessons.features).take(fitted.unusual_columns, axis=1)
    graphs["autoencoder"] = export_autoencoder(fitted.autoencoder), fitted.unusual_columns
    check_parity(graphs["autoencoder"][0], unusual, fitted.autoencoder.score(unusual), "autoencoder")
    models = {name: model_entry(name, *graph) for name, graph in graphs.items()}
    thresholds = fitted.calibration.thresholds
    manifest = Manifest(
        version=version or "local-" + hashlib.sha256(msgspec.json.encode((models, thresholds))).hexdigest()[:8],
        classifier=models["classifier"],
        autoencoder=models["autoencoder"],
        screen=Screen(models["screen"], fitted.sifter.low),
        thresholds=thresholds,
        usual=fitted.usual,
        trained_on=trained_on | ({"parent": ancestor.manifest.version} if ancestor else {}),
        scores=_scores(fitted),
    )
    write_bundle(out, manifest, graphs)
    return manifest
