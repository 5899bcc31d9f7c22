"""Which label a connection gets when several sources have a say."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.read.block import Label
from chameleon_trainer.feed.dataset import Flags


class Source(IntEnum):
    """In falling rank, after NONE."""

    NONE = 0
    COLUMN = 1  # a label column, which is also how an owner's verdict arrives
    FOLDER = 2
    INTEL = 3
    ENSEMBLE = 4


@dataclass(frozen=True)
class Labels:
    label: NDArray[np.uint8]
    source: NDArray[np.uint8]

    @classmethod
    def from_column(cls, column: NDArray[np.uint8]) -> Labels:
        return cls(column.copy(), np.where(column == Label.NONE, Source.NONE, Source.COLUMN).astype(np.uint8))

    @property
    def open(self) -> Flags:
        return np.equal(self.label, Label.NONE)

    @property
    def trusted(self) -> NDArray[np.uint8]:
        """The labels that may train the ensemble or judge a model: all but the ensemble's own."""
        return np.where(self.source == Source.ENSEMBLE, Label.NONE, self.label).astype(np.uint8)

    def offer(self, chosen: Flags, label: Label, source: Source) -> None:
        """Call in falling rank: a row keeps its first label."""
        chosen = chosen & self.open
        self.label[chosen], self.source[chosen] = label, source

    def names(self) -> dict[str, NDArray[np.object_]]:
        """Both columns in words."""
        label, source = (np.array([each.name.lower() for each in kind], object) for kind in (Label, Source))
        return {"label": label[self.label], "source": source[self.source]}

    def counts(self) -> dict[str, int]:
        pairs = np.bincount(self.label * len(Source) + self.source, minlength=len(Label) * len(Source))
        return {
            f"{label.name} by {source.name}".lower() if source else "unlabelled": int(count)
            for label in Label
            for source in Source
            if (count := pairs[label * len(Source) + source])
        }
