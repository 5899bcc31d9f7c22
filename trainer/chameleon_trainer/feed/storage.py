"""The data set on the disk: a Parquet file of rows for each capture, and one of labels beside it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged
from chameleon_sensor.read.block import ROW, Rows
from chameleon_trainer.feed.catalogue import Item
from chameleon_trainer.publish.workspace import sweep

FIELDS: tuple[str, ...] = ROW.names or ()


class Storage:
    def __init__(self, folder: Path) -> None:
        self._rows, self._labels = folder / "rows", folder / "labels"

    def put(self, content: str, rows: Rows, hits: NDArray[np.bool_]) -> None:
        """Keep a file's rows as they came: `label` holds only what its own column said."""
        self._write(self._rows / f"{content}.parquet", {**{name: rows[name] for name in FIELDS}, "intel": hits})

    def get(self, content: str, count: int) -> tuple[Rows, NDArray[np.bool_]]:
        file = self._rows / f"{content}.parquet"
        try:
            table = pq.read_table(file, use_threads=False).slice(0, count)
            rows = np.zeros(len(table), ROW)
            for name in FIELDS:
                rows[name] = table[name].to_numpy()
        except (pa.ArrowException, OSError, KeyError) as error:
            remedy = f"restore it, or delete {self._rows.parent} to take the feed's files afresh"
            raise UserError(f"{file} is missing or damaged; {remedy}") from error
        return rows, table["intel"].to_numpy()

    def put_labels(self, content: str, columns: Mapping[str, object]) -> None:
        self._write(self._labels / f"{content}.parquet", columns)

    def tidy(self, items: Mapping[str, Item]) -> None:
        """Free the space of rows that the catalogue has dropped."""
        for folder in (self._rows, self._labels):
            sweep(folder)
            for file in folder.glob("*.parquet"):
                item = items.get(file.stem)
                if item is None or item.rows == 0 or (folder == self._labels and not item.active):
                    file.unlink()
                elif folder == self._rows and pq.read_metadata(file).num_rows > item.rows:
                    self.put(file.stem, *self.get(file.stem, item.rows))

    def _write(self, file: Path, columns: Mapping[str, object]) -> None:
        file.parent.mkdir(exist_ok=True)
        with staged(file) as draft:
            pq.write_table(pa.table(dict(columns)), draft, compression="zstd")
