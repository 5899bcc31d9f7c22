"""CPU time to read a row in each form of log, beside zat's reader: python benchmarks/reading.py"""

import contextlib
import gzip
import io
import itertools
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from zat.zeek_log_reader import ZeekLogReader

from chameleon_sensor.read.block import ROW, Block
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.names import name_key
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.write import format_header, format_rows, write_log
from chameleon_sensor.records.address import pack

DISTINCT = 20_000
REPEATS = 15


def traffic() -> Block:
    """Every value varies, so that neither the branch predictor nor gzip has it easy."""
    chance = np.random.default_rng(0)
    rows = np.zeros(DISTINCT, ROW)
    answered = chance.random(DISTINCT) < 0.6
    device = chance.integers(250, size=DISTINCT)
    rows["ts"] = 1.8e9 + np.cumsum(chance.exponential(0.1, DISTINCT))
    rows["uid"] = [b"C" + bytes(chance.choice(np.arange(65, 91, dtype="u1"), 17)) for _ in rows]
    rows["orig_lo"] = pack("192.168.1.1")[1] + device
    rows["resp_lo"] = pack("0.0.0.0")[1] + chance.integers(2**32, size=DISTINCT)
    rows["resp_hi"][::10] = pack("2001:db8::")[0]
    rows["orig_p"], rows["resp_p"] = chance.integers(65536, size=DISTINCT), chance.choice([23, 443, 8883], DISTINCT)
    rows["proto"], rows["local_orig"], rows["local_resp"] = chance.integers(1, 3, DISTINCT), 2, 1
    rows["state"], rows["history"] = np.where(answered, 5, 1), np.where(answered, b"ShADadFf", b"S")
    for field in "duration", "orig_bytes", "resp_bytes", "orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes":
        rows[field] = chance.lognormal(4, 2, DISTINCT) * answered
    names = {name_key(name): name for name in (f"host-{number}.example.org" for number in range(250))}
    keys = np.array(list(names), "u8")
    rows["orig_mac"], rows["resp_mac"] = 0x02AA00000000 + device, 0x02BB00000001
    rows["orig_name"], rows["peer_name"] = keys[device], chance.choice(keys, DISTINCT) * answered
    return Block(rows, names)


def as_json(lines: bytes) -> bytes:
    names, types = (line.split("\t")[1:] for line in format_header().decode().splitlines()[-2:])
    kinds = {"time": float, "interval": float, "port": int, "count": int, "bool": "T".__eq__}
    objects = (
        {name: kinds.get(kind, str)(cell) for name, kind, cell in zip(names, types, cells, strict=True) if cell != "-"}
        for cells in (line.split("\t") for line in lines.decode().splitlines())
    )
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in objects).encode()


def spoil_half(lines: bytes) -> bytes:
    spoilers = itertools.cycle([bytes, lambda line: line[:70], bytes, lambda line: line.replace(b"192.", b"x.")])
    return b"".join(spoil(line) + b"\n" for spoil, line in zip(spoilers, lines.splitlines(), strict=False))


def read_with_zat(log: Path) -> int:
    with contextlib.redirect_stdout(io.StringIO()):
        return sum(1 for _ in ZeekLogReader(str(log)).readrows())


def show(what: str, rows: int, work: Callable[[], object]) -> None:
    costs = []
    for _ in range(3):
        start = time.process_time()
        work()
        costs.append(time.process_time() - start)
    print(f"{what:40}{min(costs) / rows * 1e6:6.2f} µs a line")


def main(log: Path) -> None:
    block = traffic()
    tsv, header = format_rows(block), format_header()
    objects = as_json(tsv)
    log.write_bytes(header + tsv)
    show("zat's ZeekLogReader, TSV", DISTINCT, lambda: read_with_zat(log))
    forms = {
        "TSV": header + tsv,
        "TSV with the Zeek package's columns": format_header(extras=True) + format_rows(block, extras=True),
        "TSV, gzip": gzip.compress(header + tsv, 6),
        "TSV, half the lines bad": header + spoil_half(tsv),
        "JSON": objects,
        "JSON, gzip": gzip.compress(objects, 6),
        "JSON, half the lines bad": spoil_half(objects),
    }
    for form, data in forms.items():
        log.write_bytes(data * REPEATS)
        show(form, DISTINCT * REPEATS, lambda: sum(1 for _ in read_logs([log], Report(warn=lambda _: None))))
    show("writing TSV", DISTINCT, lambda: write_log(io.BytesIO(), block))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "conn.log")
