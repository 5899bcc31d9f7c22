"""A stretch of one device's time, in which behaviours note the flows that they cause."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chameleon_trainer.simulate.addresses import Floats, Ints, public, scramble
from chameleon_trainer.simulate.flows import Flow, table
from chameleon_trainer.simulate.place import Place
from chameleon_trainer.simulate.traits import DAY, HOUR, Traits

UNLIMITED = 1 << 40
_WAKEFULNESS = (
    np.array([25, 10, 3, 2, 2, 5, 25, 60, 70, 60, 55, 55, 65, 60, 55, 55, 65, 80, 95, 100, 100, 95, 80, 50]) / 100
)


@dataclass(slots=True)
class Window:
    """The time to be filled. A behaviour that would exceed `most` events brings `end` forward."""

    start: float
    end: float
    most: int = UNLIMITED
    cut: bool = False
    flows: list[Flow] = field(default_factory=list)

    def fit(self, times: Floats) -> Floats:
        if len(times) <= self.most:
            return times
        self.end, self.cut = min(self.end, max(float(times[self.most]), self.start + 0.01)), True
        return times[: self.most]

    def table(self, until: float = math.inf) -> Floats:
        flows = table(self.flows)
        return flows.compress(flows[0] < (min(until, self.end) if self.cut else until), axis=1)


@dataclass(frozen=True, slots=True)
class Life:
    trait: Traits  # for what lasts
    rng: np.random.Generator  # for what differs each time
    place: Place
    window: Window
    since: float  # when this part of the life began
    until: float = math.inf
    prompt: bool = False  # whether repeated things first happen right at `since`, as after a boot
    slow: float = 1.0  # stretches the pauses between a person's actions, for a host that must fit in few rows
    kind: int = 0

    def stage(self, after: float = 0.0, length: float = math.inf, kind: int = 0) -> Life:
        since = self.since + after
        return replace(self, since=since, until=min(self.until, since + length), prompt=True, kind=kind or self.kind)

    def _bounds(self) -> tuple[float, float]:
        return max(self.since, self.window.start), min(self.until, self.window.end)

    def once(self, after: float = 0.0) -> Floats:
        start, end = self._bounds()
        return np.array([self.since + after] if start <= self.since + after < end else [])

    def every(self, period: float, jitter: float | None = None) -> Floats:
        """The ticks of a timer. Each pause is off by up to `jitter` times the period."""
        trait = self.trait
        if jitter is None:
            jitter = trait.scale(1e-4, 0.03) if trait.chance(0.65) else trait.scale(0.03, 0.9)
        origin = self.since + trait.random() * (min(period, 1) if self.prompt else period)
        drifts = trait.chance(0.5)
        start, end = self._bounds()
        first = max(0, math.ceil((start - origin) / period))
        count = min(max(0, math.ceil((end - origin) / period) - first), self.window.most + 1)
        slips = self.rng.uniform(-jitter, jitter, count)
        slips[:1] = 0
        times = origin + period * (np.arange(first, first + count) + (slips.cumsum() if drifts else slips / 2))
        return self.window.fit(times)

    def sometimes(self, pause: float, *, waking: bool = False) -> Floats:
        """Independent events, `pause` seconds apart on average. Those of people are rare at night."""
        start, end = self._bounds()
        pause = pause * self.slow / 2 if waking else pause
        end = min(end, start + pause * (3 * self.window.most + 100))
        times = self.rng.uniform(start, max(start, end), self.rng.poisson(max(0, end - start) / pause))
        times.sort()
        if waking:
            hours = ((times - self.place.midnight) % DAY // HOUR).astype(np.intp)
            times = times[self.rng.random(len(times)) < _WAKEFULNESS[hours]]
        return self.window.fit(times)

    def nightly(self) -> Floats:
        hour = self.trait.uniform(0, 5) * HOUR
        start, end = self._bounds()
        first, last = (math.ceil((moment - self.place.midnight - hour) / DAY) for moment in (start, end))
        days = np.arange(first, last)
        return days * DAY + self.place.midnight + hour + self.rng.uniform(0, 30, len(days))

    def bursts(self, starts: Floats, size: float, pause: float, *, exact: bool = False) -> tuple[Floats, Ints, Ints]:
        """About `size` events from each start on: their times, their burst's number, and their place in it."""
        sizes = np.full(len(starts), int(size)) if exact else self.rng.geometric(1 / max(size, 1), len(starts))
        sizes = np.minimum(sizes, self.window.most)
        firsts = sizes.cumsum() - sizes
        kept = int(np.searchsorted(firsts, self.window.most))
        if kept < len(starts):
            self.window.fit(np.full(self.window.most + 1, starts[kept]))
        burst = np.repeat(np.arange(kept), sizes[:kept])
        slack = 0.03 if exact else 1
        elapsed = (pause * self.rng.uniform(1 - slack, 1 + slack, len(burst))).cumsum()
        return starts[burst] + elapsed - elapsed[firsts[burst]], burst, np.arange(len(burst)) - firsts[burst]

    def during_spells(self, times: Floats, length: float, share: float) -> np.typing.NDArray[np.bool_]:
        """Which times fall in spells of about `length` seconds that fill `share` of all time."""
        return scramble((times - self.since) // length, self.trait.key()) < share * 2**32

    def pick(self, choices: ArrayLike, count: int) -> Ints:
        values = np.asarray(choices, np.int64)
        return values[self.rng.integers(len(values), size=count)]

    def favourites(self, count: int, among: float) -> Ints:
        """Numbers up to `among`, of which a few come up all the time and most hardly ever."""
        return (among ** (self.rng.random(count) ** 1.5)).astype(np.int64)

    def strangers(self, count: int) -> Ints:
        return public(self.rng.integers(1 << 40, size=count))

    def servers(self, times: Floats, most: int = 40) -> Ints:
        """The address of one service at each time: fixed, or from a pool that may be replaced bit by bit."""
        trait = self.trait
        size = trait.count(2, most) if most > 1 and trait.chance(0.55) else 1
        turnover = trait.scale(10 * 60, 10 * DAY) if most > 1 and trait.chance(0.4) else math.inf
        key, near = trait.key(), trait.choice((0xFF, 0xFFFF, 0xFFFFFF, 0))
        slot = self.rng.integers(size, size=len(times))
        number = slot + size * np.floor(times / turnover + slot / size)
        return public(0, key) & ~near | scramble(number, key) & near if near else public(number, key)

    def add(self, times: Floats, orig: ArrayLike, resp: ArrayLike, port: ArrayLike, **details: Any) -> None:
        trait = self.trait
        usual = {
            "spread": trait.choice((0, 0, 0.004, 0.03, 0.15, 0.5)),
            "tries": trait.choice((1, 2, 3, 3, 3, 4, 5, 6, 7)),
            "style": trait.getrandbits(12),
            "kind": self.kind,
        }
        if len(times):
            self.window.flows.append(Flow(times, orig, resp, port, **usual | details))

    def out(self, times: Floats, peer: ArrayLike, port: ArrayLike, **details: Any) -> None:
        self.add(times, self.place.me, peer, port, **details)

    def into(self, times: Floats, peer: ArrayLike, port: ArrayLike, **details: Any) -> None:
        self.add(times, peer, self.place.me, port, **details)
