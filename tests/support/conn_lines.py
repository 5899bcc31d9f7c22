"""Lines of a conn.log, for tests that need to say exactly what is in one."""

import json

from chameleon_sensor.read.layout import STOCK
from chameleon_sensor.read.write import format_header

HEADER = format_header()
START = 1735732800
USUAL = {
    "id.orig_h": "192.168.1.20",
    "id.orig_p": 40000,
    "id.resp_h": "203.0.113.7",
    "id.resp_p": 443,
    "proto": "tcp",
    "service": "ssl",
    "duration": 1.5,
    "orig_bytes": 100,
    "resp_bytes": 2000,
    "conn_state": "SF",
    "local_orig": True,
    "local_resp": False,
    "missed_bytes": 0,
    "history": "ShADadFf",
    "orig_pkts": 6,
    "orig_ip_bytes": 420,
    "resp_pkts": 5,
    "resp_ip_bytes": 2268,
}


def values(number, changes):
    return {"ts": START + number + 0.25, "uid": f"C{number}", **USUAL, **(changes or {})}


def tsv_line(number=0, changes=None, columns=STOCK, separator="\t"):
    row = values(number, changes)
    cells = (row.get(column) for column in columns)
    texts = ("-" if cell is None else "FT"[cell] if isinstance(cell, bool) else str(cell) for cell in cells)
    return separator.join(texts).encode() + b"\n"


def json_line(number=0, changes=None):
    return json.dumps(values(number, changes), separators=(",", ":")).encode() + b"\n"


def tsv_lines(start, stop):
    return b"".join(map(tsv_line, range(start, stop)))


def header_of(columns, path="conn"):
    return "\n".join(["#separator \\x09", f"#path\t{path}", "\t".join(["#fields", *columns]), ""]).encode()


def numbers(rows):
    """Which of these lines the rows came from."""
    return [int(uid[1:]) for uid in rows["uid"]]
