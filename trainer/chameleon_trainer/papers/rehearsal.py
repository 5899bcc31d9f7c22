"""What a detector learns from and is checked on while it is being designed: training data only."""

from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Indices, Table
from chameleon_trainer.data.table_folds import Fold
from chameleon_trainer.selection.importance import above_mean, booster_importance

TYPE_FOLDS = 4
ROWS_FOR_A_FULL_SAY = 30  # an attack type with fewer rows weighs less than the others
CHECKED_OF_A_TYPE = 500
TREES = 60


def type_weights(table: Table, attack_share: float) -> NDArray[np.float64]:
    """Row weights under which attack types count alike, and together make up `attack_share`.

    The next new attack is as likely to resemble a rare type as a flood that fills the table.
    """
    counts = np.bincount(table.classes[table.labels], minlength=len(table.class_names))
    weights = np.where(table.labels, (counts.clip(max=ROWS_FOR_A_FULL_SAY) / counts.clip(1))[table.classes], 1.0)
    for side, share in ((table.labels, attack_share), (~table.labels, 1 - attack_share)):
        weights[side] *= share * len(table) / weights[side].sum()
    return weights


def without_types(table: Table, fold: Fold) -> list[Fold]:
    """Folds with the benign rows of `fold`, each checked on attack types that it does not train on."""
    counts = np.bincount(table.classes[table.labels])
    types = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if len(types) < 2:
        raise UserError("holding attack types out needs at least two; name their column with --classes")
    rows = np.concatenate([fold.check, fold.fit])
    benign = fold.check[~table.labels[fold.check]]
    folds = []
    for start in range(min(TYPE_FOLDS, len(types))):
        held = types[start::TYPE_FOLDS]
        attacks = [rows[table.labels[rows] & (table.classes[rows] == kind)][:CHECKED_OF_A_TYPE] for kind in held]
        unseen = table.labels[fold.fit] & np.isin(table.classes[fold.fit], held)
        folds.append(Fold(fold.fit[~unseen], np.concatenate([benign, *attacks])))
    return folds


def boost(table: Table, by_type: bool, column_share: float, seed: int) -> xgboost.Booster:
    weights = type_weights(table, float(table.labels.mean())) if by_type else None
    settings = {"objective": "binary:logistic", "eta": 0.2, "colsample_bytree": column_share}
    matrix = xgboost.QuantileDMatrix(table.features, table.labels, weight=weights, nthread=1)
    return xgboost.train(settings | {"nthread": 1, "seed": seed, "seed_per_iteration": True}, matrix, TREES)


@dataclass(frozen=True)
class Rehearsal:
    benign: Indices  # what the autoencoder learns from
    check: Indices
    selected: list[str]  # the features of above-mean importance to trees that saw only this fold's training rows

    @classmethod
    def of(cls, table: Table, fold: Fold, by_type: bool, seed: int) -> Rehearsal:
        importance = booster_importance(boost(table.rows(fold.fit), by_type, 1.0, seed))
        selected = [table.names[column] for column in sorted(above_mean(importance))]
        return cls(fold.fit[~table.labels[fold.fit]], fold.check, selected)


def surprise(scores: NDArray[np.floating], benign: NDArray[np.floating]) -> NDArray[np.float64]:
    """-log of the share of `benign` scores that are as high: one scale for any two models."""
    higher = len(benign) - np.searchsorted(np.sort(benign), scores)
    return np.asarray(-np.log((higher + 1) / (len(benign) + 1)))
