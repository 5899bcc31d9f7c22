"""The simulator's side of log files: finding the device in a given one, and marking a written one as simulated."""

import gzip
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged
from chameleon_sensor.read.block import Block, Label, Mark, Rows
from chameleon_sensor.read.parser import BLOCK_ROWS
from chameleon_sensor.read.write import NO_TIME, format_header, format_rows
from chameleon_sensor.records.address import IPV4_PREFIX, pack, unpack
from chameleon_trainer.simulate.addresses import ipv4, is_at, is_public
from chameleon_trainer.simulate.host import Host, most_common

_FIRST_MULTICAST = 224 << 24


def _busiest(rows: Rows) -> str:
    ends = []
    for side in ("orig", "resp"):
        addresses = ipv4(rows, side)
        local = (rows[f"local_{side}"] == Mark.LOCAL) | ~is_public(addresses)
        ends.append(addresses[local & (addresses > 0) & (addresses < _FIRST_MULTICAST)])
    busiest = most_common(ends[0]) or most_common(ends[1])
    if not busiest:
        raise UserError("The log shows no local IPv4 device. Name one with --device.")
    return unpack(0, IPV4_PREFIX | busiest[0])


def host_in(rows: Rows, address: str | None) -> Host:
    """The device at `address`, or else the local one that opened most connections. Unlabelled rows become benign."""
    if not len(rows):
        raise UserError("The log holds no connections. Give one with the device's ordinary traffic.")
    try:
        address = unpack(*pack(address.strip())) if address else _busiest(rows)
    except ValueError:
        raise UserError(f"{address!r} is no IP address. Give one such as 192.168.1.23.") from None
    if not (is_at(rows, "orig", address) | is_at(rows, "resp", address)).any():
        raise UserError(f"The log has no connection of {address}. Leave out --device to take the busiest one.")
    rows["label"][rows["label"] == Label.NONE] = Label.BENIGN
    return Host(rows, address)


def onset_in(host: Host, fraction: float) -> float:
    """A time between the device's own first and last rows, which in a site's log may be far from the log's."""
    times = host.rows["ts"][is_at(host.rows, "orig", host.address) | is_at(host.rows, "resp", host.address)]
    return float(times.min() + fraction * np.ptp(times))


def has_extras(rows: Rows) -> bool:
    return any(rows[name].any() for name in ("orig_mac", "resp_mac", "orig_name", "resp_name", "peer_name", "interim"))


def write_simulated(target: Path | BinaryIO, blocks: Iterable[Block], about: str, *, extras: bool = False) -> int:
    """Write a labelled log with a `#simulated` line in its header, and return the number of rows."""
    count = 0
    with ExitStack() as stack:
        file: BinaryIO | gzip.GzipFile
        if isinstance(target, Path):
            special = target.exists() and not target.is_file()  # a pipe or a device must not be replaced
            file = stack.enter_context((target if special else stack.enter_context(staged(target))).open("wb"))
            if target.suffix == ".gz":
                file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0))
        else:
            file = target
        file.write(format_header(labels=True, extras=extras).replace(b"#open", f"#simulated\t{about}\n#open".encode()))
        for block in blocks:
            for at in range(0, len(block.rows), BLOCK_ROWS):
                file.write(
                    format_rows(Block(block.rows[at : at + BLOCK_ROWS], block.names), labels=True, extras=extras)
                )
            count += len(block.rows)
        file.write(f"#close\t{NO_TIME}\n".encode())
    return count
