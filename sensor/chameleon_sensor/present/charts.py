"""The geometry of the page's charts. Positions are in per cent, so that text keeps its size at any width."""

import time
from collections.abc import Sequence

from msgspec import Struct

from chameleon_sensor.present.text import local_time, seconds_of
from chameleon_sensor.records.incident import Incident

HOUR = 3600
DAY = 24 * HOUR
LANES = 12
TICKS = 5
FEWEST_BARS = 24
TICK_STEPS = (60, 300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 30 * DAY)


class Mark(Struct, frozen=True):
    left: float
    width: float
    incident: Incident


class Timeline(Struct, frozen=True):
    lanes: list[list[Mark]]  # one a device
    ticks: list[tuple[float, str]]
    left_out: int  # devices


def bars(values: Sequence[int]) -> str:
    """An SVG path in a box of 100 by 100. A value above zero always shows."""
    peak, step = max(values, default=0), 100 / max(len(values), FEWEST_BARS)
    return "".join(
        f"M{index * step:.1f} 100V{min(100 - 100 * value / peak, 94):.0f}h{step * 0.8:.1f}V100"
        for index, value in enumerate(values)
        if value
    )


def chart_start(incident: Incident) -> float:
    """Its steps count from when the first connection was logged, which for a long one is well after it began."""
    evidence = incident.evidence
    covered = len(evidence.timeline) * evidence.timeline_step
    return max(seconds_of(evidence.first_seen), seconds_of(incident.last_seen) - covered)


def recent_hours(activity: list[int], last_seen: float, clock: float) -> list[int]:
    """A device's activity in the hours up to the log's clock, so that all devices share one axis."""
    silent = min(max(int(clock // HOUR - last_seen // HOUR), 0), len(activity))
    return activity[silent:] + [0] * silent


def _ticks(start: float, end: float) -> list[tuple[float, str]]:
    length = end - start
    step = next((step for step in TICK_STEPS if length / step <= TICKS), int(length / TICKS))
    zone = time.localtime(end).tm_gmtoff
    ticks = []
    for moment in range(int(start + step - (start + zone) % step), int(end), step):
        layout = "%b %Y" if step > TICK_STEPS[-1] else "%H:%M" if (moment + zone) % DAY else "%d %b"
        if 4 < (left := round(100 * (moment - start) / length, 2)) < 96:
            ticks.append((left, local_time(moment + (HOUR if step >= DAY else 0), layout)))  # summer time's hour
    return ticks


def timeline(incidents: Sequence[Incident], clock: float) -> Timeline:
    """Lanes are in the order of the incidents."""
    devices: dict[str, list[tuple[float, float, Incident]]] = {}
    for one in incidents:
        spell = (seconds_of(one.evidence.first_seen), seconds_of(one.last_seen), one)
        devices.setdefault(one.mac or one.device, []).append(spell)
    lanes = list(devices.values())[:LANES]
    end = max([clock, *(last for lane in lanes for _, last, _ in lane)])
    start = min([end - 600, *(first for lane in lanes for first, _, _ in lane)])
    margin = (end - start) * 0.03
    start, end = max(start - margin, 0), end + margin
    scale = 100 / (end - start)
    return Timeline(
        [
            [
                Mark(round((first - start) * scale, 2), round((last - first) * scale, 2), one)
                for first, last, one in lane
            ]
            for lane in lanes
        ],
        _ticks(start, end),
        len(devices) - len(lanes),
    )
