import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.read.block import ROW, Block
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.names import name_key
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.write import format_header, format_rows, write_log
from tests.support.conn_lines import HEADER, tsv_line, tsv_lines


def test_rows_are_written_as_zeek_does(read):
    unanswered = {"ts": "12.345000", "duration": None, "orig_bytes": None, "resp_bytes": None, "service": None}
    lines = tsv_line(0, {"ts": "1735732800.001000", "duration": "0.000435"}) + tsv_line(1, unanswered)
    assert write_log(file := io.BytesIO(), read(HEADER + lines)) == 2
    assert file.getvalue().startswith(HEADER + lines + b"#close\t")


@pytest.mark.parametrize("name", ["out.log", "out.log.gz"])
def test_a_file_reads_back(read, tmp_path, name):
    rows = read(tsv_lines(0, 9000)).rows
    assert write_log(tmp_path / name, [Block(rows[::2]), Block(rows[:0])]) == 4500
    assert np.array_equal(read_all([tmp_path / name]).rows, rows[::2])
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


WORDS = st.sampled_from(["-", "(empty)", "\\x41", " "])


@given(st.text(min_size=1, max_size=60) | WORDS, st.from_regex(r"[ -~]{0,38}", fullmatch=True) | WORDS, st.integers(0))
def test_any_row_reads_back(name, uid, seed):
    chance = np.random.default_rng(seed)
    rows = np.zeros(5, ROW)
    limits = {"proto": 4, "state": 14, "local_orig": 3, "interim": 2, "label": 3, "resp_p": 65536, "orig_mac": 2**48}
    for field, limit in (limits | dict.fromkeys(["orig_hi", "orig_lo", "resp_lo", "resp_pkts"], 2**64)).items():
        rows[field] = chance.integers(limit, size=5, dtype=np.uint64)
    rows["ts"], rows["duration"] = chance.integers(4e12, size=5) / 1000, chance.integers(1e12, size=5) / 1e6
    rows["resp_pkts"] //= 2**12
    rows["uid"], rows["peer_name"] = uid.encode(), name_key(name)
    block = Block(rows, {name_key(name): name})
    text = format_header(labels=True, extras=True) + format_rows(block, labels=True, extras=True)
    again = Parser(Report(), "").feed(text)
    assert (again.rows.tolist(), again.names) == (rows.tolist(), block.names)


def test_any_bits_make_one_line_a_row():
    rows = np.frombuffer(np.random.default_rng(0).bytes(ROW.itemsize * 2000), ROW).copy()
    rows["orig_name"] = rows["resp_name"] = rows["peer_name"] = 1
    lines = format_rows(Block(rows, {1: "\N{PILE OF POO}" * 999}), labels=True, extras=True).split(b"\n")
    assert [line.count(b"\t") for line in lines] == [27] * 2000 + [0]
