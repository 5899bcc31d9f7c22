"""Many devices' rows as one log in Zeek's order, in bounded memory."""

import heapq
import math
from collections.abc import Iterator, Sequence

import numpy as np

from chameleon_sensor.read.block import Rows
from chameleon_trainer.simulate.addresses import Floats
from chameleon_trainer.simulate.order import join, written

# Yields rows in Zeek's order, each lot with a time before which none of its later rows is written.
Source = Iterator[tuple[Rows, float]]

_GATHERED = 100_000  # new rows between one release and the next


def interleaved(sources: Sequence[Source]) -> Iterator[Rows]:
    """Always advance the source that is furthest behind, and release what no source can still precede."""
    behind = [(-math.inf, number) for number in range(len(sources))]
    waiting: list[tuple[Rows, Floats]] = []
    gathered = 0
    while behind:
        _, number = heapq.heappop(behind)
        if lot := next(sources[number], None):
            rows, horizon = lot
            waiting.append((rows, np.maximum.accumulate(written(rows))))
            gathered += len(rows)
            heapq.heappush(behind, (horizon, number))
        if gathered >= _GATHERED or not behind:
            ready, waiting = _release(waiting, behind[0][0] if behind else math.inf)
            gathered = 0
            if ready is not None:
                yield ready


def _release(waiting: list[tuple[Rows, Floats]], horizon: float) -> tuple[Rows | None, list[tuple[Rows, Floats]]]:
    ready, moments, left = [], [], []
    for rows, times in waiting:
        count = int(np.searchsorted(times, horizon))
        if count:
            ready.append(rows[:count])
            moments.append(times[:count])
        rest, whole = times[count:], times if times.base is None else times.base
        if 2 * len(rest) > len(whole):
            left.append((rows[count:], rest))
        elif len(rest):  # a copy, or one long session would keep its whole lot in memory
            left.append((join([rows[count:]]), rest.copy()))
    return join(ready).take(np.argsort(np.concatenate(moments), kind="stable")) if ready else None, left
