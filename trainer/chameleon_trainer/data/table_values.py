"""One column of any type, or of text that spells numbers, as finite float32."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError

MISSING = ["", "-", "?", "na", "n/a", "#n/a", "nan", "null", "\\n", "(empty)"]
NUMBER = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
# A number dressed for display: 1,234 or 1 234 or (12) or $5 or 12%. An IPv4 address is not one.
DRESSED = r"[-+−('$€£ ]*\d+([,'’ ]\d+)*(\.\d+)?[-)%$€£ ]*"  # noqa: RUF001
LARGEST = 1e30  # leaves float32 room for sums


def examples(values: Sequence[str], most: int = 8) -> str:
    return ", ".join(repr(value[:40]) for value in values[:most]) + (", ..." if len(values) > most else "")


def place(column: pd.Series, faulty: NDArray[np.bool_]) -> str:
    """Where the first faulty value is. Frames read from files are indexed by file and row."""
    row = int(faulty.argmax())
    if column.index.names == ["file", "row"]:
        return "{}, data row {}".format(*column.index[row])
    return f"row {row + 1}"


def spellings(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's index into the distinct trimmed texts, which are in order of appearance; -1 if blank."""
    codes, text = _distinct(column)
    merged, values = pd.factorize(text.where(text != ""))
    return np.append(merged, -1)[codes], values.tolist()


def _distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists, as in Zeek's set fields
        codes, values = pd.factorize(column.map(str))
    return codes, pd.Series(values).astype("string[pyarrow]").str.strip()


def encode(column: pd.Series, known: int, nominal: bool = False) -> tuple[NDArray[np.float32], bool]:
    """The column as numbers, and whether they stand for names. Only the first `known` rows are learnt from."""
    numbers = None if nominal else _numbers(column, known)
    if numbers is None:
        return _ranks_by_frequency(column, known), True
    seen = numbers[:known][np.isfinite(numbers[:known])]
    low, high = (seen.min(), seen.max()) if len(seen) else (0, 0)
    # A gap goes below every value, where one split can set it apart.
    filled = np.nan_to_num(numbers, nan=2 * min(low, 0) - 1, neginf=low, posinf=high)
    return filled.clip(-LARGEST, LARGEST).astype(np.float32), False


def _numbers(column: pd.Series, known: int) -> NDArray[np.float64] | None:
    """None if the column holds names."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))

    codes, text = _distinct(column)
    lower = text.str.lower().str.replace("[\xa0\u202f]", "", regex=True)  # these spaces only group digits
    text = lower.where(~lower.isin(["true", "false"]), (lower == "true").map({True: "1", False: "0"}))
    plain = text.str.fullmatch(NUMBER).to_numpy(bool)
    odd = np.append(~plain & ~lower.isin(MISSING).to_numpy(bool), False)[codes]
    if not odd.any():
        numbers = text.where(plain).astype("Float64").to_numpy(np.float64, na_value=np.nan)
        values: NDArray[np.float64] = np.append(numbers, np.nan)[codes]
        return values

    numeric = np.append(plain | text.str.fullmatch(DRESSED).to_numpy(bool), False)[codes]
    if numeric[:known].sum() > (odd & ~numeric)[:known].sum():
        raise UserError(
            f"{place(column, odd)}: {column.name!r} holds numbers, but {str(column.iloc[odd.argmax()])[:40]!r} is not "
            "a plain one; write it like 1234.5, or name the column in --nominal or --drop"
        )
    return None


def _ranks_by_frequency(column: pd.Series, known: int) -> NDArray[np.float32]:
    """The commonest name is 0. Names that the first `known` rows lack share the rank after the last."""
    codes, values = spellings(column)
    blank = np.append(pd.Series(values, dtype="string[pyarrow]").str.lower().isin(MISSING), True)
    codes, _ = pd.factorize(np.where(blank[codes], -1, codes))
    counts = np.bincount(codes[:known], minlength=codes.max() + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray(ranks.clip(max=np.count_nonzero(counts))[codes], np.float32)
