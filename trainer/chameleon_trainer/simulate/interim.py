"""The extra rows that the Zeek package writes for connections that are still open."""

import numpy as np

from chameleon_sensor.read.block import Proto, Rows, State
from chameleon_trainer.simulate.order import ended, merge

FIRST = 75.0  # seconds after the connection began
INTERVAL = 300.0
MOST = 40  # for one connection


def with_interim_rows(rows: Rows) -> Rows:
    counts = np.ceil((rows["duration"] - FIRST) / INTERVAL).clip(0, MOST).astype(np.intp)
    extra = rows.take(np.repeat(np.arange(len(rows)), counts))
    so_far = FIRST + INTERVAL * (np.arange(len(extra)) - np.repeat(np.cumsum(counts) - counts, counts))
    share = so_far / extra["duration"]
    for side in ("orig", "resp"):
        for field in ("bytes", "ip_bytes", "pkts"):
            extra[f"{side}_{field}"] = np.ceil(extra[f"{side}_{field}"] * share)
    extra["duration"], extra["interim"] = so_far, 1
    extra["state"][(extra["proto"] == Proto.TCP) & (extra["resp_pkts"] > 0)] = State.S1
    return merge(rows, extra, ended)
