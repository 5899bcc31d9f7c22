"""Progress on standard error: a bar on a terminal, and a line for each step elsewhere."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_shown = ContextVar("shown", default=False)


@contextmanager
def showing(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def tell(text: str) -> None:
    if _shown.get():
        tqdm.write(text, file=sys.stderr)


def watched[Item](items: Iterable[Item], doing: str, unit: str) -> Iterable[Item]:
    if _shown.get() and sys.stderr.isatty():
        bar: Iterable[Item] = tqdm(items, desc=doing, unit=f" {unit}")
        return bar
    tell(doing)
    return items
