"""Which features made a connection look like an attack."""

from collections.abc import Mapping

import numpy as np

from chameleon_sensor.features.catalogue import CATALOGUE, NAMES
from chameleon_sensor.records.incident import Reason
from chameleon_sensor.score.graph import Graph

MOST = 5


def reasons(graph: Graph, features: Mapping[str, float], usual: Mapping[str, float], *, odds: bool) -> list[Reason]:
    """Rank the graph's features by what the score loses when one is made usual, plus what it gains from it alone.

    `odds` compares probabilities by their log-odds, where 0.99 and 0.9999 are still far apart.
    """
    row = np.array([features[name] for name in NAMES], np.float32)
    baseline = np.array([usual.get(name, 0) for name in NAMES], np.float32)
    alone = np.eye(len(NAMES), dtype=bool)[graph.columns]
    scores = graph(np.vstack([np.where(alone, baseline, row), np.where(alone, row, baseline), row, baseline]))
    if odds:
        scores = np.clip(scores, 1e-6, 1 - 1e-6)
        scores = np.log(scores / (1 - scores))
    without, with_only = scores[:-2].reshape(2, -1)
    weights = (scores[-2] - without) + (with_only - scores[-1])
    ranked = [graph.columns[place] for place in np.argsort(-weights, kind="stable")[:MOST] if weights[place] > 1e-3]
    return [Reason(NAMES[i], CATALOGUE[NAMES[i]], float(f"{row[i]:.3g}"), float(f"{baseline[i]:.3g}")) for i in ranked]
