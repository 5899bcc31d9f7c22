"""CSV, Parquet and Zeek files as DataFrames, indexed by file and row."""

import csv
import gzip
import io
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from chameleon_sensor.errors import UserError
from chameleon_sensor.read import block
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.records.address import unpack
from chameleon_trainer.data.table import find_column, folded
from chameleon_trainer.data.table_values import MISSING, examples

DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # lines
WITH_POINT = r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d+)?"
WITH_COMMA = r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?"
ZEEK_COUNTS = ["duration", "orig_bytes", "resp_bytes", "orig_pkts", "orig_ip_bytes", "resp_pkts", "resp_ip_bytes"]


def read_frames(paths: Sequence[Path], label: str, names: Sequence[str] | None = None) -> pd.DataFrame:
    """The rows of several files with the same columns.

    `names` is for text without a header; if it is empty, the columns are named 1, 2, 3...
    """
    frames = [_read(path, label, names) for path in paths]
    first = list(frames[0].columns)
    for path, frame in zip(paths, frames, strict=True):
        if frame.empty:
            raise UserError(f"{path} has no rows")
        frame.columns = pd.Index([find_column(first, name, str(paths[0])) for name in frame.columns])
        for name in first:
            find_column(list(frame.columns), name, str(path))
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    return pd.concat(frames, keys=[str(path) for path in paths], names=["file", "row"])


def _read(path: Path, label: str, names: Sequence[str] | None) -> pd.DataFrame:
    try:
        if path.is_dir() or ".log" in path.suffixes:
            return _zeek(path)
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if content.startswith((b"#separator", b"{")):
            return _zeek(path)
        if content.startswith(b"PAR1"):
            frame = pd.read_parquet(io.BytesIO(content))
            return frame.reset_index(drop=frame.index.names == [None]).rename(columns=str)
        return _plain_numbers(_delimited(path, content.decode("utf-8-sig"), label, names))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text, Parquet or a Zeek log; save it as CSV UTF-8") from error
    except (pa.ArrowException, csv.Error, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {str(error)[:200]!r}") from error


def _header(path: Path, top: list[str], label: str) -> tuple[int, str, list[str]]:
    """The number of lines up to the data, the delimiter and the names: the header is the line that names the label."""
    for number, line in enumerate(top, 1):
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if sum(map(bool, cells)) > 1 and folded(label) in map(folded, cells):
                return number, delimiter, cells
    raise UserError(
        f"{path} has no column named {label!r}; it starts {''.join(top[:1]).strip()[:120]!r}. "
        "Name the label column with --label, or give --names if there is no header"
    )


def _delimited(path: Path, text: str, label: str, names: Sequence[str] | None) -> pd.DataFrame:
    lines = io.StringIO(text, newline=None)
    top = list(islice(lines, HEADER_WITHIN))
    if not "".join(top).strip():
        raise UserError(f"{path} is empty")
    if names is None:
        skipped, delimiter, names = _header(path, top, label)
    else:
        skipped, line = 0, next(line for line in top if line.strip())
        delimiter = next((mark for mark in "\t;" if mark in line), ",")
        names = names or [str(n) for n, _ in enumerate(next(csv.reader([line], delimiter=delimiter)), 1)]

    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f"{delimiter} \t\x1a"):
            ragged.append(row)
        return "skip"

    keys = [str(number) for number in range(len(names))]
    table = pyarrow.csv.read_csv(
        io.BytesIO(("".join(top[skipped:]) + lines.read() + "\n").encode()),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    )
    if ragged:
        row = ragged[0]
        raise UserError(
            f"{path}, data row {row.number}: {row.actual_columns} values under {row.expected_columns} column names "
            f"in {row.text[:60]!r}; mend or delete the row"
        )
    frame: pd.DataFrame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    frame = frame.apply(lambda column: column.str.strip())
    filled = frame != ""
    # Blank rows, and the headers of files that were joined, are not data. Nor is a column without a name:
    # it is empty, or the row numbers that pandas and R write.
    named = [bool(name) and (number > 0 or name != "Unnamed: 0") for number, name in enumerate(names)]
    for number in np.flatnonzero(filled.any() & ~np.array(named)):
        if number > 0:
            raise UserError(f"{path}: column {number + 1} has values but no name; name it in the header")
    frame.columns = pd.Index(names)
    data: pd.DataFrame = frame.loc[filled.any(axis=1) & ~(frame == list(names)).all(axis=1), named]
    return data


def _plain_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Rewrite 1.234,5 or 1,234.5 as 1234.5, if the file shows which of the two marks is the decimal one."""
    if not any(column.str.contains(",", regex=False).any() for _, column in frame.items()):
        return frame
    point, comma = set(), set()
    for number, (_, column) in enumerate(frame.items()):
        values = column.drop_duplicates()
        values = values[~values.str.lower().isin([*MISSING, "inf", "infinity"])]
        if values.str.fullmatch(WITH_POINT).all():
            point.add(number)
        if values.str.fullmatch(WITH_COMMA).all() and not values.str.fullmatch(r"\d+(\.\d+){3}").any():  # addresses
            comma.add(number)
    if comma - point and point - comma:
        names = examples([frame.columns[min(point - comma)], frame.columns[min(comma - point)]])
        raise UserError(f"the columns {names} use different decimal marks; write every number like 1234.5")
    for number in comma if comma - point else point if point - comma else ():
        column = frame.iloc[:, number]
        if comma - point:
            column = column.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
        frame.isetitem(number, column.str.replace(",", "", regex=False).array)
    return frame


def _zeek(path: Path) -> pd.DataFrame:
    """A conn log's standard fields, under Zeek's names."""
    rows = read_all([path]).rows

    def named(field: str, names: Sequence[str]) -> Any:
        return pd.Categorical.from_codes(rows[field].astype(int), pd.Index(names))

    def addresses(end: str) -> Any:
        codes, pairs = pd.MultiIndex.from_arrays([rows[f"{end}_hi"], rows[f"{end}_lo"]]).factorize()
        return pd.Categorical.from_codes(codes, pd.Index([unpack(int(high), int(low)) for high, low in pairs]))

    frame = pd.DataFrame(
        {
            "ts": rows["ts"],
            "id.orig_h": addresses("orig"),
            "id.orig_p": rows["orig_p"],
            "id.resp_h": addresses("resp"),
            "id.resp_p": rows["resp_p"],
            "proto": named("proto", [proto.name.lower() for proto in block.Proto]),
            "service": rows["service"].astype(str),
            "conn_state": named("state", [state.name for state in block.State]),
            "history": rows["history"].astype(str),
            **{name: rows[name] for name in ZEEK_COUNTS},
            "label": named("label", ["", "Benign", "Malicious"]),
        }
    )
    if len(rows) and not rows["label"].any():
        raise UserError(f"{path} has no labels; a Zeek log needs a `label` field of Benign or Malicious")
    return frame
