"""Keeps what a bundle has learnt from captures that are no longer to be had.

Its trees stay as they are, and new trees correct them. The next generation keeps the same old trees and replaces the
correction, so the model does not grow from round to round.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import Manifest, read_model
from chameleon_sensor.errors import UserError
from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.score.graph import Floats, Graph

INHERITED = "inherited_trees"  # a key of a manifest's `trained_on`
_OPERATORS = ["TreeEnsembleRegressor", "Sigmoid", "Reshape"]

Attributes = dict[str, Any]


def _attributes(model: onnx.ModelProto) -> Attributes:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in model.graph.node[0].attribute}


def _with_trees(model: onnx.ModelProto, attributes: Attributes) -> onnx.ModelProto:
    del model.graph.node[0].attribute[:]
    model.graph.node[0].attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
    return model


def _first(attributes: Attributes, trees: int) -> Attributes:
    kept = dict(attributes)
    for table in ("nodes_", "target_"):
        numbers = attributes[f"{table}treeids"]
        for name in attributes:
            if name.startswith(table):
                kept[name] = [value for value, number in zip(attributes[name], numbers, strict=True) if number < trees]
    return kept


@dataclass(frozen=True, eq=False)
class Ancestor:
    manifest: Manifest
    columns: tuple[int, ...]
    trees: int
    attributes: Attributes
    margin: Graph  # the old trees' log-odds

    @classmethod
    def of(cls, folder: Path) -> "Ancestor":
        manifest = load_bundle(folder).manifest
        model = onnx.load_from_string(read_model(folder, manifest.classifier))
        if [node.op_type for node in model.graph.node] != _OPERATORS:
            raise UserError(f"{folder} was not made by `chameleon-trainer train`, so it cannot be continued from")
        attributes = _attributes(model)
        trees = int(manifest.trained_on.get(INHERITED) or max(attributes["nodes_treeids"]) + 1)
        attributes = _first(attributes, trees)
        columns = tuple(NAMES.index(name) for name in manifest.classifier.features)
        _with_trees(model, attributes).graph.node[1].op_type = "Identity"
        graph = Graph(model.SerializeToString(), columns, str(folder))
        return cls(manifest, columns[: max(attributes["nodes_featureids"]) + 1], trees, attributes, graph)

    def joined(self, correction: bytes) -> bytes:
        """One graph of the old trees and new ones, whose columns must start with the old ones'."""
        model = onnx.load_from_string(correction)
        new, both = _attributes(model), dict(self.attributes)
        for name, values in new.items():
            if name.startswith(("nodes_", "target_")):
                both[name] = both[name] + ((np.array(values) + self.trees).tolist() if "treeids" in name else values)
        return bytes(_with_trees(model, both).SerializeToString())


def margins(ancestor: Ancestor | None, features: Floats) -> Floats | None:
    return ancestor.margin(np.ascontiguousarray(features)) if ancestor else None
