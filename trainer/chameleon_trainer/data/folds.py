"""Folds that keep each group whole. They depend on the captures alone, so every run has the same ones."""

from collections import Counter
from collections.abc import Iterable

from chameleon_trainer.data.captures import HARMLESS, Capture

FOLDS = 3


def deal(captures: Iterable[Capture], folds: int = FOLDS) -> tuple[dict[str, int], dict[str, int]]:
    """The fold of each group that has no attack in it, and the fold of each that has."""
    captures = list(captures)
    attacks = {capture.group for capture in captures if capture.kind not in (*HARMLESS, "exposed")}
    sizes = Counter(capture.group for capture in captures)
    hosts = {capture.group for capture in captures if capture.host}
    # Largest first and in turn, so that the folds are about equal and each has its share of hosts.
    order = sorted(sizes, key=lambda group: (group not in hosts, -sizes[group], group))
    clean, attacking = ([group for group in order if (group in attacks) == side] for side in (False, True))
    return (
        {group: place % folds for place, group in enumerate(clean)},
        {group: place % folds for place, group in enumerate(attacking)},
    )
