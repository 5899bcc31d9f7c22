"""The labeller: six models, and the weighted mean of their probabilities."""

import os
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from chameleon_trainer.models.networks import Network

Matrix = NDArray[np.float32]
Flags = NDArray[np.bool_]

TREES = 100
SURE = 0.9  # a wrong positive teaches a false alarm, while a missed one teaches nothing
CHUNK_ROWS = 65_536
# In the members' order. The convolutional network is far the weakest, and with an equal vote its doubt would be a veto.
WEIGHTS = np.array([1, 1, 1, 1, 1, 0.25], np.float32) / 5.25


class Score(Struct, frozen=True):
    """In per cent; None where the rows cannot tell."""

    model: str
    precision: float | None
    recall: float | None
    f1: float | None
    false_positives: float | None


def score(model: str, said: Flags, truth: Flags) -> Score:
    def share(part: int, whole: int) -> float | None:
        return round(100 * part / whole, 2) if whole else None

    right, claimed, real = int((said & truth).sum()), int(said.sum()), int(truth.sum())
    return Score(
        model,
        precision=share(right, claimed) if real else None,
        recall=share(right, real),
        f1=share(2 * right, claimed + real) if real else None,
        false_positives=share(claimed - right, len(truth) - real),
    )


def _members(seed: int) -> dict[str, Any]:
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier
    from xgboost import XGBClassifier

    jobs = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or os.cpu_count() or 1)
    return {
        "random forest": RandomForestClassifier(TREES // 2, min_samples_leaf=3, random_state=seed, n_jobs=jobs),
        "XGBoost": XGBClassifier(n_estimators=TREES, max_bin=64, colsample_bynode=0.5, random_state=seed, n_jobs=jobs),
        "LightGBM": LGBMClassifier(n_estimators=TREES, max_bin=63, random_state=seed, n_jobs=jobs, verbose=-1),
        "CatBoost": CatBoostClassifier(
            iterations=TREES,
            learning_rate=0.2,
            border_count=63,
            random_seed=seed,
            thread_count=jobs,
            verbose=False,
            allow_writing_files=False,
        ),
        "feed-forward network": Network("feed-forward", seed),
        "convolutional network": Network("convolutional", seed),
    }


class Ensemble:
    def __init__(self, features: Matrix, labels: Flags, seed: int) -> None:
        self._members = _members(seed)
        for member in self._members.values():
            member.fit(features, labels.astype(np.int8))

    def votes(self, features: Matrix) -> Matrix:
        """Each member's probability of each row: [members, rows]."""
        votes = np.empty((len(self._members), len(features)), np.float32)
        for start in range(0, len(features), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            votes[:, chunk] = [member.predict_proba(features[chunk])[:, 1] for member in self._members.values()]
        return votes

    def probability(self, features: Matrix) -> NDArray[np.float32]:
        mean: NDArray[np.float32] = WEIGHTS @ self.votes(features)
        return mean

    def sure(self, features: Matrix) -> Flags:
        """`probability(features) > SURE`, without asking the slow members about rows that the quick ones rule out."""
        doubt, allowed = np.zeros(len(features), np.float32), 1 - SURE
        for member, weight in zip(self._members.values(), WEIGHTS, strict=True):
            hopeful = np.flatnonzero(doubt < allowed)
            for start in range(0, len(hopeful), CHUNK_ROWS):
                chunk = hopeful[start : start + CHUNK_ROWS]
                doubt[chunk] += weight * member.predict_proba(features[chunk])[:, 0]
        return doubt < allowed

    def scores(self, features: Matrix, truth: Flags) -> list[Score]:
        votes = self.votes(features)
        members = [score(name, vote > 0.5, truth) for name, vote in zip(self._members, votes, strict=True)]
        mean = WEIGHTS @ votes
        return [
            *members,
            score("ensemble", mean > 0.5, truth),
            score("ensemble, when sure", self.sure(features), truth),
        ]
