"""How predictions compare with the truth. Every measure is a share from 0 to 1, or None if undefined."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from chameleon_trainer.data.table import Table
from chameleon_trainer.data.table_folds import Fold

# Trains on the first table, and predicts the second's labels or classes.
Predict = Callable[[Table, Table], NDArray[Any]]
Spread = Callable[[Callable[[Any], Any], list[Any]], list[Any]]


class Measures(msgspec.Struct, frozen=True):
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None
    false_positive_rate: float | None


class ClassMeasures(msgspec.Struct, frozen=True):
    accuracy: float
    by_class: dict[str, Measures]  # each against all the others


class Verdict(msgspec.Struct, frozen=True):
    pooled: Measures | ClassMeasures  # over the predictions of all folds together
    folds: list[Measures | ClassMeasures]
    test: Measures | ClassMeasures | None


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def measure(truth: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> Measures:
    quiet, false, missed, found = np.bincount(2 * truth + predicted, minlength=4).tolist()
    return Measures(
        accuracy=(quiet + found) / len(truth),
        precision=_share(found, found + false),
        recall=_share(found, found + missed),
        f1=_share(2 * found, 2 * found + false + missed),
        false_positive_rate=_share(false, false + quiet),
    )


def judge(
    predict: Predict, table: Table, folds: Sequence[Fold], test: Table | None, spread: Spread, classes: bool = False
) -> Verdict:
    """Cross-validate, and then train on the whole table for `test`."""

    def measured(rows: Table, predicted: NDArray[Any]) -> Measures | ClassMeasures:
        if not classes:
            return measure(rows.labels, predicted)
        by_class = {name: measure(rows.classes == n, predicted == n) for n, name in enumerate(rows.class_names)}
        return ClassMeasures(float(np.mean(rows.classes == predicted)), by_class)

    predicted = spread(lambda fold: predict(table.rows(fold.fit), table.rows(fold.check)), list(folds))
    return Verdict(
        pooled=measured(table.rows(np.concatenate([fold.check for fold in folds])), np.concatenate(predicted)),
        folds=[measured(table.rows(fold.check), own) for fold, own in zip(folds, predicted, strict=True)],
        test=None if test is None else measured(test, predict(table, test)),
    )
