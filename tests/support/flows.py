"""A small labelled table in which `bytes` and `service` decide the label, and the rest is noise."""

import numpy as np
import pandas as pd

from chameleon_trainer.data.table import Roles, make_tables


def flows(count=600, seed=0):
    random = np.random.default_rng(seed)
    kind = random.choice(["normal", "flood", "probe"], count, p=[0.6, 0.25, 0.15])
    return pd.DataFrame(
        {
            "duration": random.exponential(2, count).round(4),
            "bytes": random.integers(200, 900, count) * np.where(kind == "flood", 100, 1),
            "service": np.where(kind == "probe", "telnet", random.choice(["http", "dns"], count)),
            "ttl": random.integers(30, 64, count),
            "proto": random.choice(["tcp", "udp"], count),
            "label": kind,
        }
    )


def flow_table(count=600, seed=0):
    return make_tables(flows(count, seed), Roles(negative=["normal"]))[0]
