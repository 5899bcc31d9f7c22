"""What can be wrong with a line, in words."""

from enum import IntEnum
from typing import NamedTuple

from chameleon_sensor.read.layout import COLUMNS

MAX_LINE_BYTES = 65536  # a conn.log row has a few hundred
SHOWN_BYTES = 40

EXPECTED = {
    "ts": "time between the years 1970 and 9998",
    "duration": "number of seconds that ends before the year 9999",
    **dict.fromkeys(["id.orig_h", "id.resp_h"], "IP address"),
    **dict.fromkeys(["id.orig_p", "id.resp_p"], "port"),
    **dict.fromkeys(["local_orig", "local_resp", "interim"], "truth value"),
    **{name: "count" for name in COLUMNS if name.endswith(("_bytes", "_pkts"))},
}


class Fault(IntEnum):
    """Faults of the whole line. A smaller cause is the place in COLUMNS of a bad value."""

    TOO_LONG = 100
    BAD_JSON = 101
    COLUMN_COUNT = 102
    NO_HEADER = 103
    BAD_HEADER = 104


class Problem(NamedTuple):
    line: int
    cause: int
    value: bytes
    cells: int
    columns: int

    def __str__(self) -> str:
        match self.cause:
            case Fault.TOO_LONG:
                return f"the line is longer than {MAX_LINE_BYTES} bytes"
            case Fault.BAD_JSON:
                return "the line is not one whole JSON object"
            case Fault.COLUMN_COUNT:
                return f"the header has {self.columns} columns, but the line has {self.cells or 'too many'}"
            case Fault.NO_HEADER:
                return "there is no #fields header, and the line does not fit Zeek's default conn.log columns"
            case Fault.BAD_HEADER:
                return "the line is neither a row nor a header, or its lines end in a bare carriage return"
        column = COLUMNS[self.cause]
        if not self.value:
            return f"{column} is missing"
        more = "..." if len(self.value) > SHOWN_BYTES else ""
        return f"{column} is no {EXPECTED.get(column, 'valid text')}: {repr(self.value[:SHOWN_BYTES])[1:]}{more}"
