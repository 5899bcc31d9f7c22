"""Fixed, seeded folds of a table, and the columns that give its label away."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.tree import DecisionTreeClassifier

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Indices, Table

LEAK_ROWS = 20_000
LEAK_ACCURACY = 0.99


class Fold(NamedTuple):
    """Both parts are in `mixed` order, so the first rows of either are a fair sample of it."""

    fit: Indices
    check: Indices


def mixed(rows: Indices, classes: NDArray[Any], seed: int) -> Indices:
    """`rows` shuffled so that every class appears at once, and then in proportion."""
    rows = np.random.default_rng(seed).permutation(rows)
    _, codes, counts = np.unique(classes[rows], return_inverse=True, return_counts=True)
    by_class = np.argsort(codes, kind="stable")
    progress = np.concatenate([np.arange(count) / count for count in counts])
    order: Indices = by_class[np.argsort(progress, kind="stable")]
    return rows[order]


def make_folds(table: Table, count: int, seed: int) -> list[Fold]:
    """Stratified folds that keep each group whole; fewer than `count` if there are fewer groups."""
    everything = np.arange(len(table))
    if table.groups is None:
        order = np.random.default_rng(seed).permutation(everything)
        order = order[np.lexsort((table.classes[order], table.labels[order]))]
        checks = [order[start::count] for start in range(min(count, len(table)))]
    elif (groups := len(np.unique(table.groups))) > 1:
        splitter = StratifiedGroupKFold(min(count, groups), shuffle=True, random_state=seed)
        checks = [check for _, check in splitter.split(everything, table.labels, table.groups) if len(check)]
    else:
        raise UserError("every row is in the same group, so none can be left out; choose another group column")

    folds = []
    for check in checks:
        fit = np.delete(everything, check)
        if len(np.unique(table.labels[fit])) < 2:
            raise UserError("leaving a group out leaves only one label to learn from; each label needs several groups")
        folds.append(Fold(mixed(fit, table.labels, seed), mixed(check, table.labels, seed)))
    return folds


def leaks(table: Table) -> dict[str, float]:
    """The columns from which, alone, a small tree predicts unseen rows' labels; with its balanced accuracy."""
    random = np.random.default_rng(0)
    benign, attacks = (random.permutation(np.flatnonzero(table.labels == side))[: LEAK_ROWS // 2] for side in (0, 1))
    fit = np.concatenate([benign[::2], attacks[::2]])
    found = {}
    for name, column, nominal in zip(table.names, table.features.T, table.nominal, strict=True):
        if nominal:  # ordered by how often each name is an attack, one split can part any set of names
            codes = column.astype(np.intp)
            size = codes.max() + 1
            attacked = np.bincount(codes[fit], table.labels[fit], size) / np.bincount(codes[fit], None, size).clip(1)
            column = np.column_stack([column, attacked[codes]])
        values = column.reshape(len(table), -1)
        tree = DecisionTreeClassifier(max_leaf_nodes=32, class_weight="balanced", random_state=0)
        tree.fit(values[fit], table.labels[fit])
        accuracy = (tree.predict(values[attacks[1::2]]).mean() + 1 - tree.predict(values[benign[1::2]]).mean()) / 2
        if accuracy >= LEAK_ACCURACY:
            found[name] = float(accuracy)
    return found


def leak_warning(name: str, accuracy: float) -> str:
    return f"column {name!r} gives the label away by itself ({accuracy:.1%} right); drop it unless that is the finding"
