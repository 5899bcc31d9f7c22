"""ONNX graphs for the gateway: raw features `[n, k]` in, one score `[n]` out, both float32.

They run on every connection, so they are written node by node, with the scaling folded into
the weights.
"""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from chameleon_sensor.errors import UserError
from chameleon_sensor.score.graph import open_session
from chameleon_trainer.models.autoencoder import Autoencoder, Floats

if TYPE_CHECKING:
    from xgboost import Booster

INPUT = "features"
OUTPUT = "score"
OPSETS = {"": 17, "ai.onnx.ml": 5}  # whose trees take half the memory to load that those of 3 do
IR_VERSION = 10
GROVE = 32  # trees in a node; onnxruntime needs several times a node's size to load it
LESS_THAN = 1  # a branch's mode
TOLERANCE = 1e-3  # absolute for scores below 1, relative above


class _Graph:
    def __init__(self, name: str, width: int) -> None:
        self.name = name
        self.width = width
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def serialised(self) -> bytes:
        """The model whose output is that of the node added last."""
        self.nodes[-1].output[0] = OUTPUT
        graph = helper.make_graph(
            self.nodes,
            self.name,
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["n", self.width])],
            [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["n"])],
            self.constants,
        )
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())


def export_autoencoder(model: Autoencoder) -> bytes:
    scaling = model.scaling
    centre, spread = scaling.centre.astype(float), scaling.spread.astype(float)
    graph = _Graph("autoencoder", len(centre))
    values = INPUT
    if scaling.shift is not None:
        shifted = graph.add("Add", INPUT, graph.constant(scaling.shift))
        values = graph.add("Log", graph.add("Clip", shifted, graph.constant(1)))
    # Folding in a centre far larger than the spread would cancel away float32's digits.
    if (np.abs(centre) > 100 * spread).any():
        values, centre = graph.add("Sub", values, graph.constant(centre)), np.zeros_like(centre)

    def dense(source: str, kernel: ArrayLike, bias: ArrayLike) -> str:
        return graph.add("Gemm", source, graph.constant(kernel), graph.constant(bias))

    weights = [np.asarray(weight, float) for weight in model.network.trainable_variables]
    weights[1] = weights[1] - (centre / spread) @ weights[0]
    weights[0] = weights[0] / spread[:, None]
    *hidden, (kernel, bias) = zip(weights[::2], weights[1::2], strict=True)
    active = values
    for layer in hidden:
        active = graph.add("Relu", dense(active, *layer))

    if model.design.loss == "cross-entropy":
        values = graph.add("Sub", values, graph.constant(centre))
        total = graph.add("MatMul", values, graph.constant(1 / spread[:, None]))
        shares = graph.add("Softmax", dense(active, kernel, bias))
        rebuilt = graph.add("Mul", graph.add("Mul", shares, total), graph.constant(spread))
    else:
        rebuilt = dense(active, kernel * spread, bias * spread + centre)
    distance = graph.add("Abs", graph.add("Sub", values, rebuilt))
    # onnxruntime multiplies by a one-column matrix ten times as fast as by a vector.
    total = graph.add("Gemm", distance, graph.constant(1 / spread[:, None]))
    graph.add("Reshape", total, graph.constant([-1], np.int64))
    return graph.serialised()


def export_booster(booster: Booster) -> bytes:
    """Every tree of a `binary:logistic` booster. NaN means missing, as it does to XGBoost."""
    learner = msgspec.json.decode(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    if learner["objective"]["name"] != "binary:logistic" or any(t["categories"] for t in trees):
        raise ValueError("only binary:logistic boosters on numeric features can be exported")

    prior = float(learner["learner_model_param"]["base_score"].strip("[]"))
    graph = _Graph("trees", booster.num_features())
    groves = [
        graph.add("TreeEnsemble", INPUT, domain="ai.onnx.ml", **_ensemble(trees[start : start + GROVE]))
        for start in range(0, len(trees), GROVE)
    ]
    margin = graph.add("Sum", *groves, graph.constant(np.log(prior / (1 - prior))))
    graph.add("Reshape", graph.add("Sigmoid", margin), graph.constant([-1], np.int64))
    return graph.serialised()


def _ensemble(trees: list[dict[str, Any]]) -> dict[str, Any]:
    """The attributes of a TreeEnsemble, which numbers its branches and its leaves apart."""
    table: defaultdict[str, list[Any]] = defaultdict(list)
    for tree in trees:
        first, branches = len(table["nodes_splits"]), [0]
        table["tree_roots"].append(first)
        for node in branches:  # pruning leaves unreachable nodes in XGBoost's arrays
            table["nodes_featureids"].append(tree["split_indices"][node])
            table["nodes_splits"].append(tree["split_conditions"][node])
            table["nodes_missing_value_tracks_true"].append(int(tree["default_left"][node]))
            for side, children in (("true", "left_children"), ("false", "right_children")):
                child = max(tree[children][node], 0)  # a tree that is one leaf becomes a branch with it on both sides
                leaf = tree["left_children"][child] < 0
                table[f"nodes_{side}leafs"].append(int(leaf))
                table[f"nodes_{side}nodeids"].append(len(table["leaf_weights"]) if leaf else first + len(branches))
                if leaf:
                    table["leaf_weights"].append(tree["split_conditions"][child])
                else:
                    branches.append(child)
    tensors = {
        name: numpy_helper.from_array(np.array(table[name], np.float32)) for name in ("nodes_splits", "leaf_weights")
    }
    modes = numpy_helper.from_array(np.full(len(table["nodes_splits"]), LESS_THAN, np.uint8))
    return {
        **table,
        **tensors,
        "nodes_modes": modes,
        "leaf_targetids": [0] * len(table["leaf_weights"]),
        "n_targets": 1,
    }


def check_parity(model: bytes, rows: Floats, expected: ArrayLike, name: str = "model") -> float:
    """The largest gap between onnxruntime's scores and `expected`, if that is tolerable."""
    (scores,) = open_session(model).run([OUTPUT], {INPUT: np.ascontiguousarray(rows, np.float32)})
    wanted = np.asarray(expected, float).reshape(scores.shape)
    gaps = np.abs(scores - wanted) / np.maximum(np.abs(wanted), 1)
    worst = int(np.argmax(gaps))  # a NaN counts as the largest
    if not gaps[worst] <= TOLERANCE:
        raise UserError(
            f"the exported {name} scores row {worst} as {scores[worst]:.6g}, but the original "
            f"gives {wanted[worst]:.6g}; check the installed onnxruntime, and train again"
        )
    return float(gaps[worst])
