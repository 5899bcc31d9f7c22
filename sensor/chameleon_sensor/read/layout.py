"""The columns of a conn.log, and the header lines that say how a log arranges them."""

import re

import msgspec
from msgspec.structs import replace

from chameleon_sensor.read.names import unescape

# Together, in the order of the enum in cell.pxd.
REQUIRED = ("ts", "id.orig_h", "id.resp_h", "id.resp_p", "proto")
OPTIONAL = (
    *("uid", "id.orig_p", "service", "duration", "local_orig", "local_resp"),
    *("orig_l2_addr", "resp_l2_addr", "orig_name", "resp_name", "peer_name", "interim", "label"),
)
CONN_ONLY = (
    *("conn_state", "history", "orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes"),
    "missed_bytes",
)
COLUMNS = REQUIRED + OPTIONAL + CONN_ONLY
FIELD_OF = {spelling: field for field, name in enumerate(COLUMNS) for spelling in (name, name.replace(".", "_"))}
FIELD_OF["tunnel_parents"] = FIELD_OF["ip_proto"] = FIELD_OF["missed_bytes"]

STOCK = (
    *("ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "service", "duration", "orig_bytes"),
    *("resp_bytes", "conn_state", "local_orig", "local_resp", "missed_bytes", "history", "orig_pkts", "orig_ip_bytes"),
    *("resp_pkts", "resp_ip_bytes", "tunnel_parents"),
)
BRO_2 = tuple(name for name in STOCK if name != "local_resp")
EXTRAS = ("orig_l2_addr", "resp_l2_addr", "orig_name", "resp_name", "peer_name", "interim")  # from zeek-scripts/
# What a row with no header is taken for, by its number of columns.
DEFAULTS = (
    BRO_2[:-1],
    BRO_2,
    STOCK,
    (*STOCK, "ip_proto"),  # Zeek 7.1 and later
    (*STOCK, "label", "detailed-label"),  # IoT-23
    (*STOCK, "ip_proto", *EXTRAS[:2]),
    (*STOCK, "ip_proto", *EXTRAS),
)

DIRECTIVE = re.compile(rb"#(separator|unset_field|empty_field|path|fields|close)(\W.*)", re.DOTALL)


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    """The header in force."""

    columns: tuple[str, ...] = ()
    separator: bytes = b"\t"
    unset: bytes = b"-"
    empty: bytes = b"(empty)"
    path: str = ""  # Zeek's name for the kind of log
    quoted: bool = False  # cells may be in double quotes, as spreadsheets and pandas write them
    ended: bool = True  # its own log is over, so a row with another number of columns may have the default ones

    @property
    def foreign(self) -> bool:
        """Whether this is the header of another kind of log. Many of those have ts, uid and id too."""
        return not any(name in FIELD_OF and COLUMNS[FIELD_OF[name]] in CONN_ONLY for name in self.columns) and any(
            name not in FIELD_OF for name in self.columns
        )

    def end(self) -> Layout:
        return Layout() if self.foreign else replace(self, ended=True)

    def after(self, line: bytes) -> Layout | None:
        """The layout once this line is read, or None if it is neither a header line nor a comment."""
        if not line.startswith(b"#"):
            return plain_header(line)
        if b"\r" in line:  # many lines, which end in a bare carriage return: they must not pass for a comment
            return None
        if not (match := DIRECTIVE.fullmatch(line)):
            return self
        directive, rest = match.groups()
        separator = self.separator if rest.startswith(self.separator) else rest[:1]
        value = rest.removeprefix(separator)
        first = value.split(separator)[0]  # a spreadsheet pads every line to the same number of cells
        if directive == b"separator":
            return Layout(separator=unescape(rest[1:].rstrip(b"\t,;") or rest[1:2]) or b"\t")
        if directive == b"fields":
            return replace(self, columns=names_in(value, separator), separator=separator, quoted=False, ended=False)
        if directive == b"unset_field":
            return replace(self, unset=first)
        if directive == b"empty_field":
            return replace(self, empty=first)
        if directive == b"path":
            return replace(self, path=first.decode(errors="replace"))
        return self.end()


def names_in(line: bytes, separator: bytes) -> tuple[str, ...]:
    """IoT-23 puts three spaces, not the separator, between its last columns."""
    cells = line.rstrip().replace(b"   ", separator).split(separator)
    return tuple(cell.strip(b'" ').decode(errors="replace").lower() for cell in cells)


def plain_header(line: bytes) -> Layout | None:
    """It takes three of Zeek's names: a garbled row that passed for a header would cost all the rows after it."""
    separator = next((mark for mark in (b"\t", b",", b";", b"|") if mark in line), b" ")
    columns = names_in(line, separator)
    if b"\r" in line or sum(name in FIELD_OF for name in columns) < 3:
        return None
    return Layout(columns, separator, quoted=True, ended=False)
