"""Blocks back to a log that Zeek could have written."""

import contextlib
import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from chameleon_sensor.read.block import Block
from chameleon_sensor.read.layout import EXTRAS, STOCK
from chameleon_sensor.read.parser import BLOCK_ROWS
from chameleon_sensor.read.render import render

TYPES = {
    "ts": "time",
    "proto": "enum",
    "duration": "interval",
    "tunnel_parents": "set[string]",
    **dict.fromkeys(["id.orig_h", "id.resp_h"], "addr"),
    **dict.fromkeys(["id.orig_p", "id.resp_p"], "port"),
    **dict.fromkeys(["local_orig", "local_resp", "interim"], "bool"),
    **{name: "count" for name in STOCK if name.endswith(("_bytes", "_pkts"))},
}
NO_TIME = "1970-01-01-00-00-00"  # for #open and #close, so that the same rows always give the same file


def format_header(*, labels: bool = False, extras: bool = False) -> bytes:
    columns = [*STOCK, *(EXTRAS if extras else ()), *(["label"] if labels else [])]
    lines = [
        ["#separator \\x09"],
        ["#set_separator", ","],
        ["#empty_field", "(empty)"],
        ["#unset_field", "-"],
        ["#path", "conn"],
        ["#open", NO_TIME],
        ["#fields", *columns],
        ["#types", *(TYPES.get(name, "string") for name in columns)],
    ]
    return "".join("\t".join(line) + "\n" for line in lines).encode()


def format_rows(block: Block, *, labels: bool = False, extras: bool = False) -> bytes:
    return render(np.require(block.rows, requirements=["C", "W"]), block.names, labels, extras)


def write_log(
    target: Path | BinaryIO, blocks: Block | Iterable[Block], *, labels: bool = False, extras: bool = False
) -> int:
    """Writes a whole log, compressed if `target` is a path that ends in .gz, and returns the number of rows."""
    written = 0
    with contextlib.ExitStack() as stack:
        file: BinaryIO | gzip.GzipFile = stack.enter_context(target.open("wb")) if isinstance(target, Path) else target
        if isinstance(target, Path) and target.suffix == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0))
        file.write(format_header(labels=labels, extras=extras))
        for block in [blocks] if isinstance(blocks, Block) else blocks:
            for start in range(0, len(block.rows), BLOCK_ROWS):
                part = Block(block.rows[start : start + BLOCK_ROWS], block.names)
                file.write(format_rows(part, labels=labels, extras=extras))
            written += len(block.rows)
        file.write(f"#close\t{NO_TIME}\n".encode())
    return written
