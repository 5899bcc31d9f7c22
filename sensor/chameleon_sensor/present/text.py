"""Figures, times and untrusted names as words."""

import time
from datetime import datetime

SHORT_ID = 8
SHORT_NAME = 28

_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60))


def printable(text: str) -> str:
    """Spell out every character that could move a cursor, turn text round or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clipped(name: str | None) -> str:
    """A name for a table, in which a long one would push every row's other columns off the screen."""
    shown = printable(name or "")
    return shown if len(shown) <= SHORT_NAME else f"{shown[: SHORT_NAME - 3]}..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """A length of time in the largest unit of which it holds two."""
    for unit, length in _SPANS:
        if seconds >= 2 * length:
            return count(round(seconds / length), unit)
    return count(max(round(seconds), 0), "second")


def ago(then: float, now: float) -> str:
    return "just now" if now - then < 5 else f"{span(now - then)} ago"


def size(amount: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if amount >= length:
            return f"{amount / length:,.1f} {unit}"
    return f"{amount:.0f} B"


def figure(value: float) -> str:
    """Two or three significant digits, and no exponent."""
    return f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 3):.2g}"


def seconds_of(iso_time: str) -> float:
    return datetime.fromisoformat(iso_time).timestamp()


def local_time(seconds: float, layout: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(layout, time.localtime(seconds))


def titled(address: str, name: str | None) -> str:
    """A host as people know it. The address always shows, since a device can claim any name."""
    return f"{name} ({address})" if name else address


def service(proto: str, port: int | None) -> str:
    if port is None:
        return f"{proto}, many ports"
    return f"{proto}/{port}" if proto in ("tcp", "udp") else proto
