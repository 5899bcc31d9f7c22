"""A labelled table as numbers: what the selection methods and the autoencoder work on."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table_values import encode, examples, place, spellings

Indices = NDArray[np.intp]
USUAL_LABELS = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("benign", "malicious"),
    ("normal", "attack"),
]


@dataclass(frozen=True)
class Roles:
    """What a table's columns are for. Names match without regard to case or outer spaces."""

    label: str = "label"
    positive: Sequence[str] = ()  # the label's values for attacks; or
    negative: Sequence[str] = ()  # its values for benign rows
    classes: str | None = None  # the column of attack types, if the label itself does not give them
    group: str | None = None
    drop: Sequence[str] = ()
    nominal: Sequence[str] = ()  # read as names, even where they look like numbers


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    features: NDArray[np.float32]  # finite; a nominal value is its rank by frequency
    nominal: NDArray[np.bool_]
    labels: NDArray[np.bool_]
    classes: Indices  # into class_names
    class_names: list[str]
    groups: Indices | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def rows(self, chosen: Indices) -> Table:
        groups = None if self.groups is None else self.groups[chosen]
        return replace(
            self,
            features=self.features[chosen],
            labels=self.labels[chosen],
            classes=self.classes[chosen],
            groups=groups,
        )

    def columns(self, names: Sequence[str]) -> Table:
        chosen = [self.names.index(find_column(self.names, name)) for name in names]
        features = np.ascontiguousarray(self.features[:, chosen])
        return replace(self, names=[self.names[i] for i in chosen], features=features, nominal=self.nominal[chosen])


def folded(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def find_column(names: Sequence[str], wanted: str, source: str = "the table") -> str:
    matches = [name for name in names if name == wanted] or [name for name in names if folded(name) == folded(wanted)]
    if len(matches) != 1:
        amount = "more than one" if matches else "no"
        raise UserError(f"{source} has {amount} column named {wanted!r}; its columns are {examples(names, 50)}")
    return matches[0]


def make_tables(frame: pd.DataFrame, roles: Roles, test: pd.DataFrame | None = None) -> tuple[Table, Table | None]:
    """Encode `frame`, and `test` in the same way. Nothing about the encoding is learnt from `test`."""
    frame = frame.rename(columns=str)
    names = list(frame.columns)
    label = find_column(names, roles.label)
    classes = find_column(names, roles.classes or label)
    group = find_column(names, roles.group) if roles.group else None
    unused = {label, classes, group, *(find_column(names, name) for name in roles.drop)}
    nominal = {find_column(names, name) for name in roles.nominal}
    used = [find_column(names, name) for name in names if name not in unused]
    if not used:
        raise UserError("the table has no column left to use as a feature; drop fewer")

    def joined(name: str) -> pd.Series:
        ours: pd.Series = frame[name]
        if test is None:
            return ours
        theirs: pd.Series = test[find_column(list(test.columns), name, "the test file")]
        both: pd.Series = pd.concat([ours, theirs.rename(name)])
        return both

    known = len(frame)
    encoded = [encode(joined(name), known, name in nominal) for name in used]
    labels = _labels(joined(label), roles)
    _check_both_labels(labels[:known], label)
    codes, class_names = _classes(joined(classes))
    if len(class_names) <= 2:
        codes, class_names = labels.astype(np.intp), ["benign", "attack"]
    features = np.column_stack([values for values, _ in encoded])
    table = Table(used, features, np.array([kind for _, kind in encoded]), labels, codes, class_names)

    training = table.rows(np.arange(known))
    if group:
        training = replace(training, groups=_filled(frame[group])[0])
    return training, None if test is None else table.rows(np.arange(known, len(table)))


def _filled(column: pd.Series) -> tuple[Indices, list[str]]:
    codes, values = spellings(column)
    if (codes < 0).any():
        raise UserError(f"{place(column, codes < 0)}: {column.name!r} is empty; fill it in or delete the row")
    return codes, values


def _canonical(value: object) -> str:
    """One spelling for 'Normal' and KDD Cup's 'normal.', and for 1 and 1.0."""
    return folded(value).removesuffix(".0").removesuffix(".")


def _labels(column: pd.Series, roles: Roles) -> NDArray[np.bool_]:
    codes, spelt = _filled(column)
    values = [_canonical(value) for value in spelt]
    if roles.positive and roles.negative:
        raise UserError("give the label's positive values or its negative ones, not both")
    named = [_canonical(value) for value in roles.positive or roles.negative]
    named = named or [yes for no, yes in USUAL_LABELS if set(values) <= {no, yes}][:1]
    if not named:
        raise UserError(
            f"{column.name!r} holds {examples(spelt)}; say which mean an attack, with --positive or --negative"
        )
    for value in [*roles.positive, *roles.negative]:
        if _canonical(value) not in values:
            raise UserError(f"no row's {column.name!r} is {value!r}; it holds {examples(spelt)}")
    labels: NDArray[np.bool_] = np.isin(values, named)[codes] != bool(roles.negative)
    return labels


def _check_both_labels(labels: NDArray[np.bool_], name: str) -> None:
    positives = int(labels.sum())
    if min(positives, len(labels) - positives) < 10:
        raise UserError(
            f"{name!r} marks {positives} rows as attacks and {len(labels) - positives} as benign; "
            "at least 10 of each are needed"
        )


def _classes(column: pd.Series) -> tuple[Indices, list[str]]:
    codes, spelt = spellings(column)
    # Many data sets leave the attack type of benign rows empty, which is code -1.
    names, merged = np.unique([*map(_canonical, spelt), "none"], return_inverse=True)
    present, classes = np.unique(merged[codes], return_inverse=True)
    return classes, names[present].tolist()
