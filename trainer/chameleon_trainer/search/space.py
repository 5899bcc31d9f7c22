"""Named search spaces, and their mapping to the unit cube in which optimisers move."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

Point = dict[str, Any]


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, rounded to a multiple of `step` if there is one."""

    low: float
    high: float
    step: float | None = None
    log: bool = False

    def value(self, position: float) -> float:
        if self.log:
            value = self.low * (self.high / self.low) ** position
        else:
            value = self.low + (self.high - self.low) * position
        if self.step:
            value = round(value / self.step) * self.step
        # Rounding drops float noise, which would make one point look like two.
        return min(max(round(value, 12), self.low), self.high)

    def position(self, value: float) -> float:
        if self.low == self.high:
            return 0.5
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Choice:
    """One of a few options, each with an equal stretch of its axis."""

    options: tuple[Any, ...]

    def value(self, position: float) -> Any:
        return self.options[min(int(position * len(self.options)), len(self.options) - 1)]

    def position(self, value: Any) -> float:
        return (self.options.index(value) + 0.5) / len(self.options)


Space = Mapping[str, Range | Choice]


def point_at(space: Space, position: Iterable[float]) -> Point:
    """The point at a position in the unit cube. Outside it, the nearest bound counts."""
    return {
        name: axis.value(min(max(float(along), 0.0), 1.0))
        for (name, axis), along in zip(space.items(), position, strict=True)
    }


def position_of(space: Space, point: Point) -> list[float]:
    return [axis.position(point[name]) for name, axis in space.items()]


def key_of(point: Point) -> str:
    """Text that is equal for equal points."""
    return msgspec.json.encode(point, order="sorted").decode()
