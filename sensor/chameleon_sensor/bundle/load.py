"""A bundle, checked and ready to score."""

from dataclasses import dataclass
from pathlib import Path

from chameleon_sensor.bundle.manifest import Manifest, Model, read_manifest, read_model
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.extract import Extracted
from chameleon_sensor.heap import give_back
from chameleon_sensor.score.graph import Floats, Graph
from chameleon_sensor.score.repeats import Repeats


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    classifier: Graph  # how like known attacks, from 0 to 1
    autoencoder: Graph  # how unusual
    screen: Graph | None

    def malicious(self, extracted: Extracted, repeats: Repeats) -> Floats:
        """The classifier's scores, except where the screen clears a row or the row repeats others."""
        if not self.screen or not self.manifest.screen:
            return self.classifier(extracted.features)
        scores, model = self.screen(extracted.features), int(self.manifest.classifier.sha256[:16], 16)
        repeats.refine(extracted, scores, self.manifest.screen.low, self.classifier, model)
        return scores


def _graph(folder: Path, model: Model) -> Graph:
    if unknown := [name for name in model.features if name not in NAMES]:
        raise UserError(f"{folder} needs the feature {unknown[0]!r}, which this sensor lacks; upgrade the sensor")
    return Graph(read_model(folder, model), [NAMES.index(name) for name in model.features], str(folder / model.file))


def load_bundle(folder: Path) -> Bundle:
    manifest = read_manifest(folder)
    screen = _graph(folder, manifest.screen.model) if manifest.screen else None
    bundle = Bundle(manifest, _graph(folder, manifest.classifier), _graph(folder, manifest.autoencoder), screen)
    give_back()  # onnxruntime copies a graph several times to load it
    return bundle
