"""Hashes of rows, to count or match them by several columns at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def mix(*columns: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row of these unsigned columns. Data sets are split by it, so it must not change."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = (mixed ^ column) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed
