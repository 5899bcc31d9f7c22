"""A log whose features have been computed, cut down to the rows that training and calibration need."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.features.extract import Extracted, Extractor
from chameleon_sensor.read.block import Label, Rows
from chameleon_trainer.judge.exposure import device_days

Flags = NDArray[np.bool_]

FIRST_ATTACK_ROWS = 80  # an attack should be caught within these
LATER_ATTACK_ROWS = 30
BYSTANDING_ROWS = 40  # benign rows that are kept from around an attack


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    groups: frozenset[str]  # of the captures that it was made from; empty if it is all simulated
    extracted: Extracted
    positive: Flags  # malicious, and opened by a local device
    negative: Flags
    rank: NDArray[np.intp]  # how many positives came before each row
    device_days: float  # for a harmless scene
    attack: str = ""  # the attack's kind, or "recorded"; empty for a harmless scene
    weight: float = 1.0  # of its attack, against others
    blatant: bool = False  # its attack would be plain even on a device with no past

    def take(self, chosen: NDArray[np.intp]) -> Scene:
        parts = {name: getattr(self, name)[chosen] for name in ("positive", "negative", "rank")}
        return replace(self, extracted=self.extracted.take(chosen), **parts)


def _labels(extracted: Extracted) -> tuple[Flags, Flags]:
    labels = extracted.rows["label"]
    positive = (labels == Label.MALICIOUS) & extracted.outbound
    return positive, (labels != Label.NONE) & extracted.local & ~positive  # being attacked is not attacking


def harmless(name: str, groups: frozenset[str], rows: Rows, networks: tuple[str, ...] = (), since: float = 0) -> Scene:
    """Keeps every row that starts at or after `since`."""
    extracted = Extractor(networks).extract(rows)
    if since:
        extracted = extracted.take(np.flatnonzero(rows["ts"] >= since))
    _, negative = _labels(extracted)
    nothing = np.zeros(len(negative), np.intp)
    return Scene(name, groups, extracted, nothing.astype(bool), negative, nothing, device_days(extracted))


def attacked(
    name: str,
    groups: frozenset[str],
    rows: Rows,
    networks: tuple[str, ...],
    rng: np.random.Generator,
    *,
    attack: str,
    weight: float = 1.0,
    blatant: bool = True,
    later: int = LATER_ATTACK_ROWS,
    bystanding: int = BYSTANDING_ROWS,
) -> Scene:
    """Keeps the attack's first rows, a sample of its later ones, and a sample of the benign ones during it."""
    last = np.flatnonzero(rows["label"] == Label.MALICIOUS).max(initial=0)
    extracted = Extractor(networks).extract(rows[: last + bystanding])
    positive, negative = _labels(extracted)
    rank: NDArray[np.intp] = np.cumsum(positive) - positive

    def sample(among: Flags, most: int) -> NDArray[np.intp]:
        return rng.permutation(np.flatnonzero(among))[:most]

    first = np.flatnonzero(positive)[:FIRST_ATTACK_ROWS]
    ranks = np.geomspace(FIRST_ATTACK_ROWS, max(int(positive.sum()), FIRST_ATTACK_ROWS), later)
    spread = np.unique((ranks * rng.uniform(0.9, 1, later)).astype(np.intp))
    rest = np.flatnonzero(positive)[spread[(spread >= FIRST_ATTACK_ROWS) & (spread < positive.sum())]]
    kept = np.sort(np.concatenate([first, rest, sample(negative & (rank > 0), bystanding)]))
    return Scene(name, groups, extracted, positive, negative, rank, 0, attack, weight, blatant).take(kept)
