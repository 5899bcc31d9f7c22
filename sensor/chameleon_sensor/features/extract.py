"""Blocks of connections in, features out. The result is the same however a log is cut into blocks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.features.catalogue import NAMES
from chameleon_sensor.features.derive import NOTE_BYTES, derive
from chameleon_sensor.history.clock import Clock
from chameleon_sensor.history.exchange import note_exchanges
from chameleon_sensor.history.identity import identify
from chameleon_sensor.history.locality import Locality
from chameleon_sensor.history.memory import Memory
from chameleon_sensor.history.roster import Roster
from chameleon_sensor.history.table import Table
from chameleon_sensor.read.block import Rows

Matrix = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Extracted:
    """A row's features describe its originator if that is a device, else its responder, and are 0 if neither is."""

    rows: Rows
    features: Matrix  # [rows, catalogue]
    ends: NDArray[np.uint8]
    notes: NDArray[np.uint8]  # one C `Note` a row, for the ledger of evidence
    foreign: list[int]  # the rows between two outside addresses

    @property
    def outbound(self) -> NDArray[np.bool_]:
        return np.equal(self.ends, 1)

    @property
    def local(self) -> NDArray[np.bool_]:
        return np.not_equal(self.ends, 0)

    def take(self, chosen: NDArray[np.intp]) -> Extracted:
        """Some of the rows. Each carries its own history, so the ledger can be given any that are in order."""
        return Extracted(self.rows.take(chosen), self.features[chosen], self.ends[chosen], self.notes[chosen], [])


class Extractor:
    def __init__(self, networks: Iterable[str] = ()) -> None:
        self.locality = Locality(networks)
        self.clock = Clock()
        self.roster = Roster()
        self.memory = Memory()

    @property
    def tables(self) -> dict[str, Table]:
        return {**self.clock.tables, **self.roster.tables, **self.memory.tables}

    def extract(self, rows: Rows, names: Mapping[int, str] | None = None) -> Extracted:
        # The compiled loops take a writable buffer, though they only read it.
        rows, names = np.require(rows, requirements=("C", "W")), dict(names or {})
        notes = np.empty((len(rows), NOTE_BYTES), np.uint8)
        features = np.empty((len(rows), len(NAMES)), np.float32)
        ends = np.empty(len(rows), np.uint8)
        notes_at = notes.ctypes.data
        self.clock.run(rows, notes_at)
        note_exchanges(rows, notes_at)
        foreign = self.locality.run(rows, notes_at)
        identify(self.roster, rows, notes_at, names)
        derive(self.memory, rows, notes_at, names, features.ctypes.data, ends.ctypes.data)
        return Extracted(rows, features, ends, notes, foreign)
