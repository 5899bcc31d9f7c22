"""A DataFrame of connections to a block. It goes by way of JSON, so that it is checked exactly as a log is."""

from typing import Any

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.layout import COLUMNS, FIELD_OF, REQUIRED, Layout
from chameleon_sensor.read.logs import join
from chameleon_sensor.read.parser import BLOCK_ROWS, Parser
from chameleon_sensor.read.report import Report

MAX_SECONDS = 1e11  # larger whole numbers are milliseconds


def from_frame(frame: Any, report: Report | None = None) -> Block:
    """One row for each of a zat or pandas DataFrame's, in its order. Times with no zone are UTC, as zat's are."""
    if "ts" not in frame.columns and "ts" in frame.index.names:
        frame = frame.reset_index(level="ts")
    columns = {COLUMNS[FIELD_OF[name]]: name for name in frame.columns if name in FIELD_OF}
    if missing := [name for name in REQUIRED if name not in columns]:
        raise UserError(f"The DataFrame has no {missing[0]} column; give one that was read from a conn.log.")
    if Layout(tuple(map(str, frame.columns))).foreign:
        raise UserError("The DataFrame has no conn_state, history or counts; give one that was read from a conn.log.")

    frame = frame.loc[:, ~frame.columns.duplicated()][list(columns.values())].reset_index(drop=True)
    if "duration" in columns and frame["duration"].dtype.kind == "m":
        frame = frame.assign(duration=frame["duration"].dt.total_seconds())
    if frame["ts"].dtype.kind == "M":  # made from floats, they can be a few nanoseconds short of their millisecond
        frame = frame.assign(ts=frame["ts"].dt.as_unit("ns") + np.timedelta64(500, "ns"))
    if frame["ts"].dtype.kind in "iu" and frame["ts"].max() < MAX_SECONDS:
        frame = frame.astype({"ts": float})

    problems: list[str] = []
    parser = Parser(Report(warn=problems.append), "")
    blocks = []
    for start in range(0, len(frame), BLOCK_ROWS):
        part = frame.iloc[start : start + BLOCK_ROWS]
        text = part.to_json(orient="records", lines=True, date_format="iso", date_unit="us", default_handler=str)
        blocks.append(parser.feed(text.encode()))
        if problems:
            line, cause = problems[0].removeprefix(":").split(": ", 1)
            raise UserError(f"The DataFrame's row at position {int(line) - 1} is bad ({cause}); mend or drop it.")
    if report:
        report.rows += len(frame)
    return join(blocks)
