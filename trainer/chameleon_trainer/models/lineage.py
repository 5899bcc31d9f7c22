"""Keeps what a bundle has learnt from captures that are no longer to be had.

Its trees stay as they are, and new trees correct them. The next generation keeps the same old trees and replaces the
correction, so the model does not grow from round to round.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import Manifest, read_model
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.score.graph import Floats, Graph

_INHERITED = "inherited"  # how the outputs of the old trees' nodes are named
_ENDING = ["Sum", "Sigmoid", "Reshape"]


@dataclass(frozen=True, eq=False)
class Ancestor:
    manifest: Manifest
    columns: tuple[int, ...]
    groves: list[onnx.NodeProto]  # the old trees
    prior: onnx.TensorProto  # the log-odds that they add to
    margin: Graph  # and the sum of both

    @classmethod
    def of(cls, folder: Path) -> Ancestor:
        manifest = load_bundle(folder).manifest
        model = onnx.load_from_string(read_model(folder, manifest.classifier))
        nodes = model.graph.node
        groves = list(nodes[: -len(_ENDING)])
        if not groves or [node.op_type for node in nodes] != ["TreeEnsemble"] * len(groves) + _ENDING:
            raise UserError(f"{folder} was not made by `chameleon-trainer train`, so it cannot be continued from")
        old = [grove for grove in groves if grove.output[0].startswith(_INHERITED)] or groves
        for correction in groves[len(old) :]:
            nodes[-3].input.remove(correction.output[0])
        del nodes[len(old) : len(groves)]
        nodes[-2].op_type = "Identity"
        columns = tuple(NAMES.index(name) for name in manifest.classifier.features)
        used = max(max(it.ints) for grove in old for it in grove.attribute if it.name == "nodes_featureids") + 1
        graph = Graph(model.SerializeToString(), columns, str(folder))
        return cls(manifest, columns[:used], old, model.graph.initializer[0], graph)

    def joined(self, correction: bytes) -> bytes:
        """One graph of the old trees and new ones, whose columns must start with the old ones'."""
        model = onnx.load_from_string(correction)
        nodes = model.graph.node
        model.graph.initializer[0].CopyFrom(self.prior)  # a correction has none of its own
        for number, grove in enumerate(self.groves):
            nodes.insert(number, grove)
            nodes[number].output[0] = f"{_INHERITED}{number}"
            nodes[-3].input.insert(number, nodes[number].output[0])
        return bytes(model.SerializeToString())


def margins(ancestor: Ancestor | None, features: Floats) -> Floats | None:
    return ancestor.margin(np.ascontiguousarray(features)) if ancestor else None
