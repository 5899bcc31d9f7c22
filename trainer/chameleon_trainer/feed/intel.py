"""Hits of Zeek's Intelligence Framework: which connections touched a known indicator."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import ROW, Rows
from chameleon_trainer.feed.packets import first_bytes

HEADER_BYTES = 8192


def is_intel(path: Path) -> bool:
    start = first_bytes(path, HEADER_BYTES)
    if start.startswith(b"{"):
        return re.search(rb'"seen[._]indicator', start.partition(b"\n")[0]) is not None
    # zat reads on for ever if there is no list of fields, or none of types after it.
    lines = start.split(b"\n")
    return any(
        line.startswith(b"#fields") and b"\tseen.indicator" in line and after.startswith(b"#types")
        for line, after in pairwise(lines)
    )


def read_hits(path: Path) -> Rows:
    """From an uncompressed intel.log, a row with only `uid` and `orig_p` for each hit that names a connection."""
    import pandas as pd
    from zat.log_to_dataframe import LogToDataFrame

    try:
        if first_bytes(path, 1) == b"{":
            frame = pd.read_json(path, lines=True, compression=None)  # zat's JSON reader knows only one form of time
        else:
            frame = LogToDataFrame().create_dataframe(str(path), ts_index=False, usecols=["uid", "id.orig_p"])
        frame = frame.rename(columns={"id_orig_p": "id.orig_p"}).reindex(columns=["uid", "id.orig_p"]).dropna()
        hits = np.zeros(len(frame), ROW)
        hits["uid"] = frame["uid"].astype(str).to_numpy(dtype=object)
        hits["orig_p"] = frame["id.orig_p"].to_numpy(dtype=np.uint16)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise UserError(f"{path} is an intel.log that cannot be read ({error})") from error
    return hits


def match(rows: Rows, hits: Rows) -> NDArray[np.bool_]:
    """The port counts too, because Zeek gives the same uids to every capture when its seeds are fixed."""
    if not len(hits):
        return np.zeros(len(rows), bool)
    known = set(hits[["uid", "orig_p"]].tolist())
    return np.fromiter(map(known.__contains__, rows[["uid", "orig_p"]].tolist()), bool, len(rows))
