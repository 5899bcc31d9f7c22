"""The two ensembles, grown a few trees at a time so that one run gives the scores of many tree counts."""

from typing import Any, Protocol

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from chameleon_trainer.search.space import Point
from chameleon_trainer.selection.importance import booster_importance

Floats = NDArray[np.float32]
Labels = NDArray[np.bool_]

# Byte counts are often exact signatures, which XGBoost's default of 256 bins blurs.
BINS = 1024
BOOSTED_DEPTH = 6


def resampled(features: Floats, labels: Labels, how: str, seed: int) -> tuple[Floats, Labels]:
    """Balance the labels, by `smote` or by `under`-sampling. Only ever for a fold's training rows."""
    fewest = int(min(labels.sum(), (~labels).sum()))
    if how == "none" or fewest < 2:
        return features, labels
    from imblearn.over_sampling import SMOTE
    from imblearn.under_sampling import RandomUnderSampler

    smote = SMOTE(random_state=seed, k_neighbors=min(5, fewest - 1))
    features, labels = (smote if how == "smote" else RandomUnderSampler(random_state=seed)).fit_resample(
        features, labels
    )
    return features, labels


class Ensemble(Protocol):
    def __init__(self, prepared: Any, check: Floats, settings: Point, seed: int) -> None: ...

    @staticmethod
    def prepare(features: Floats, labels: Labels) -> Any:
        """Training rows in the form that every run on them can share."""

    def grow(self, trees: int) -> Labels:
        """Add trees until there are this many, and predict the `check` rows."""

    def depth(self) -> float:
        """How many comparisons one tree makes for a row, at most."""

    def importance(self) -> NDArray[np.float64]: ...


class Boosted:
    def __init__(self, prepared: Any, check: Floats, settings: Point, seed: int) -> None:
        self._matrix = prepared
        self._check = check
        self._margin: Floats | None = None
        self._depth = settings.get("depth", BOOSTED_DEPTH)
        parameters = {
            "objective": "binary:logistic",
            "learning_rate": settings["rate"],
            "max_depth": self._depth,
            "colsample_bytree": settings.get("column_share", 1.0),
            "max_bin": BINS,
            "nthread": 1,
            "seed": seed,
            "seed_per_iteration": True,  # otherwise the draws depend on what else ran in this thread
        }
        self._booster = xgboost.Booster(parameters, [prepared])

    @staticmethod
    def prepare(features: Floats, labels: Labels) -> Any:
        return xgboost.QuantileDMatrix(features, labels, max_bin=BINS, nthread=1)

    def grow(self, trees: int) -> Labels:
        grown = 0 if self._margin is None else self._booster.num_boosted_rounds()
        for number in range(grown, trees):
            self._booster.update(self._matrix, number)
        margin: Floats = self._booster.inplace_predict(
            self._check, iteration_range=(grown, trees), predict_type="margin", base_margin=self._margin
        )
        self._margin = margin
        return margin > 0

    def depth(self) -> float:
        return float(self._depth)

    def importance(self) -> NDArray[np.float64]:
        return booster_importance(self._booster)


class Forest:
    def __init__(self, prepared: Any, check: Floats, settings: Point, seed: int) -> None:
        self._rows = prepared
        self._check = check
        self._votes = np.zeros(len(check))
        self._forest = RandomForestClassifier(
            max_depth=settings.get("depth"),
            max_features=settings.get("column_share", "sqrt"),
            warm_start=True,
            random_state=seed,
        )

    @staticmethod
    def prepare(features: Floats, labels: Labels) -> Any:
        return np.asfortranarray(features), labels

    def grow(self, trees: int) -> Labels:
        grown = len(getattr(self._forest, "estimators_", ()))
        self._forest.set_params(n_estimators=trees).fit(*self._rows)
        for tree in self._forest.estimators_[grown:]:
            self._votes += tree.predict_proba(self._check, check_input=False)[:, 1]
        return self._votes > trees / 2

    def depth(self) -> float:
        return float(np.mean([tree.get_depth() for tree in self._forest.estimators_]))

    def importance(self) -> NDArray[np.float64]:
        return np.asarray(self._forest.feature_importances_)


ENSEMBLES: dict[str, type[Ensemble]] = {"xgboost": Boosted, "forest": Forest}


def trained(features: Floats, labels: Labels, check: Floats, settings: Point, seed: int) -> tuple[Ensemble, Labels]:
    """The ensemble that a search's winning settings describe, and its predictions for `check`."""
    kind = ENSEMBLES[settings["ensemble"]]
    prepared = kind.prepare(*resampled(features, labels, settings["resample"], seed))
    ensemble = kind(prepared, check, settings, seed)
    return ensemble, ensemble.grow(settings["trees"])
