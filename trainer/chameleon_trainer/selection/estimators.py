"""Both selection methods as scikit-learn selectors, for arrays and for pandas or zat DataFrames."""

import warnings
from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Roles, Table, make_tables
from chameleon_trainer.data.table_folds import leak_warning, leaks
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.selection.by_nsga2 import ParetoSelection, ParetoSettings, select_by_nsga2
from chameleon_trainer.selection.by_swarm import SwarmSelection, SwarmSettings, select_by_swarm

LABEL, GROUP = "<y>", "<groups>"


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    positive: Any
    negative: Any
    random_state: int
    n_jobs: int | None
    scheduler: str | None
    journal: str | Path | None

    @abstractmethod
    def _select(self, table: Table, evaluator: Evaluator) -> SwarmSelection | ParetoSelection: ...

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Sets `features_`, `leaks_` and `selection_`, which holds the search's trace."""
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(X, y, groups)
        frame = pd.DataFrame(X).rename(columns=str)
        frame = frame.assign(
            **{LABEL: column_or_1d(np.asarray(y, object)), GROUP: 0 if groups is None else np.asarray(groups)}
        )
        positive, negative = (
            [] if v is None else [*map(str, np.atleast_1d(v))] for v in (self.positive, self.negative)
        )
        roles = Roles(LABEL, positive, negative, group=None if groups is None else GROUP, drop=[GROUP])
        try:
            table, _ = make_tables(frame, roles)
            self.leaks_ = leaks(table)
            for name, accuracy in self.leaks_.items():
                warnings.warn(leak_warning(name, accuracy), stacklevel=2)
            jobs = None if self.n_jobs == -1 else self.n_jobs
            with Evaluator(jobs, self.scheduler, Path(self.journal) if self.journal else None) as evaluator:
                self.selection_ = self._select(table, evaluator)
        except UserError as error:  # scikit-learn's callers expect a ValueError, and have no options
            raise ValueError(str(error).replace("--positive or --negative", "positive= or negative=")) from error
        self.features_ = self.selection_.features
        self.support_ = np.isin(table.names, self.features_)
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns, as they were given: a DataFrame stays one, with its types."""
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return X.loc[:, self.support_]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class SwarmSelector(_Selector):
    """Keeps the features of above-mean importance to a swarm-tuned ensemble. See `select --method pso`."""

    def __init__(
        self,
        ensemble: str = "xgboost",
        *,
        c1: float | None = None,
        resample: str | None = None,
        adaptive: bool = False,
        budget: int | None = None,
        positive: Any = None,
        negative: Any = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        journal: str | Path | None = None,
    ) -> None:
        self.ensemble = ensemble
        self.c1 = c1
        self.resample = resample
        self.adaptive = adaptive
        self.budget = budget
        self.positive = positive
        self.negative = negative
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.journal = journal

    def _select(self, table: Table, evaluator: Evaluator) -> SwarmSelection:
        settings = SwarmSettings(self.ensemble, self.c1, self.resample, self.adaptive, budget=self.budget)
        return select_by_swarm(table, settings, evaluator, self.random_state)


class ParetoSelector(_Selector):
    """Keeps the balanced pick of NSGA-II's front. See `select --method nsga2`."""

    def __init__(
        self,
        max_features: int | None = None,
        *,
        budget: int = 600,
        population: int = 30,
        polish: bool = False,
        positive: Any = None,
        negative: Any = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        journal: str | Path | None = None,
    ) -> None:
        self.max_features = max_features
        self.budget = budget
        self.population = population
        self.polish = polish
        self.positive = positive
        self.negative = negative
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.journal = journal

    def _select(self, table: Table, evaluator: Evaluator) -> ParetoSelection:
        settings = ParetoSettings(self.budget, self.population, self.max_features, polish=self.polish)
        return select_by_nsga2(table, settings, evaluator, self.random_state)
