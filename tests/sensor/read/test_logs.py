import gzip
import io
import os
import sys
import threading

import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.layout import STOCK
from chameleon_sensor.read.logs import read_all, read_logs
from tests.support.conn_lines import HEADER, START, header_of, json_line, numbers, tsv_line, tsv_lines

CLEAN = HEADER + tsv_lines(0, 3)
DNS_COLUMNS = (*STOCK[:7], "query")
DNS = header_of(DNS_COLUMNS, "dns") + tsv_line(9, {}, DNS_COLUMNS)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(CLEAN),
        gzip.compress(CLEAN[:700]) + gzip.compress(b"", mtime=0) + gzip.compress(CLEAN[700:]) + b"\0" * 512,
        CLEAN.decode().encode("utf-16"),
    ],
    ids=["gzip", "joined gzip", "utf-16"],
)
def test_packed_forms(read, said, data):
    assert (numbers(read(data).rows), said) == ([0, 1, 2], [])


@pytest.mark.parametrize("data", [b"", HEADER, b"\n\n", gzip.compress(b"", mtime=0)])
def test_an_empty_log_is_no_error(read, report, data):
    assert (len(read(data).rows), report.files) == (0, 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (DNS, "is a dns.log, not a conn.log"),
        (header_of(DNS_COLUMNS, "dns"), "is a dns.log, not a conn.log"),
        (b'{"ts":1.0,"query":"x"}\n', "is another kind of log"),
        (tsv_line(0, {}, DNS_COLUMNS), "line 1: there is no #fields header"),
        (tsv_line(0, {}, [*STOCK[:7], *"abcdefghijklmn"]), "line 1: there is no #fields header"),
        (HEADER + b"junk\n" * 99, "line 9: the header has 21 columns"),
        (header_of(STOCK[1:]) + tsv_line(0, {}, STOCK[1:]), "ts is missing"),
        (CLEAN.replace(b"\n", b"\r"), "carriage return"),
        (b"\xd4\xc3\xb2\xa1" + bytes(40), "packet capture.*zeek -C -r"),
        (gzip.compress(b"\n\r\r\n" + bytes(40)), "packet capture"),
        (b"[%b]" % json_line(), "not one whole JSON object"),
        (b"\x28\xb5\x2f\xfd", "decompress it first"),
        (b"\x1f\x8b" + b"junk" * 9, "damaged gzip"),
    ],
    ids=range(13),
)
def test_what_is_no_conn_log_gets_one_line(read, said, data, cause):
    with pytest.raises(UserError, match=cause):
        read(data)
    assert said == []


def test_a_bad_path_is_found_before_any_row(tmp_path):
    [good] = write(tmp_path, {"conn.log": CLEAN})
    (tmp_path / "empty").mkdir()
    for bad, cause in ("gone", "No such file"), ("empty", "holds no conn.log"), ("/dev/zero", "device"):
        with pytest.raises(UserError, match=cause):
            next(read_logs([good, tmp_path / bad]))


def test_bad_lines_before_the_first_row_are_reported(read, said, tmp_path):
    read(HEADER + b"junk\n" + b"\n" * 50000 + tsv_line())
    assert said == [f"{tmp_path}/conn.log:9: the header has 21 columns, but the line has 1"]


@pytest.mark.parametrize(
    ("spoil", "fault"), [(lambda data: data[:-4000], "cut off"), (lambda data: data[:-8] + bytes(8), "damaged")]
)
def test_a_spoilt_gzip_file_gives_its_whole_rows(tmp_path, report, said, spoil, fault):
    paths = write(tmp_path, {"a.gz": spoil(gzip.compress(HEADER + tsv_lines(0, 5000))), "b": tsv_line(6000)})
    *first, last = numbers(read_all(paths, report).rows)
    assert (first, last, report.rejected) == (list(range(len(first))), 6000, 0)
    assert 4000 < len(first) < 5000 if fault == "cut off" else len(first) == 5000
    assert said == [f"{paths[0]} is {fault} after line {len(first) + 8}; its rows up to there are read"]


def test_oldest_first_even_if_a_log_starts_with_a_long_connection(tmp_path):
    long = tsv_line(20, {"ts": START - 9000, "duration": 9020})
    paths = write(tmp_path, {"a": HEADER + long + tsv_lines(21, 23), "b": json_line(10), "c": gzip.compress(CLEAN)})
    assert numbers(read_all(paths).rows) == [0, 1, 2, 10, 20, 21, 22]


def test_a_folder_gives_each_conn_log_once(tmp_path, report, said):
    files = {
        "logs/2025-01-01/conn.12:00:00-13:00:00.log.gz": gzip.compress(CLEAN),
        "logs/2025-01-01/conn-summary.12:00:00-13:00:00.log": b"Total 3\n",
        "logs/2025-01-01/conn_long.log": CLEAN,
        "logs/2025-01-01/dns.log": DNS,
        "logs/trace.pcap": b"\xd4\xc3\xb2\xa1",
        "logs/kitchen.tsv": tsv_line(3),
        "logs/conn.log.1": tsv_line(4),
        "logs/conn.log.1.gz": gzip.compress(tsv_line(4))[:30],
        "spool/conn.log": HEADER + tsv_line(5),
    }
    write(tmp_path, files)
    (tmp_path / "logs/current").symlink_to(tmp_path / "spool")
    (tmp_path / "logs/loop").symlink_to(tmp_path / "logs")
    assert numbers(read_all([tmp_path / "logs", tmp_path / "spool/conn.log"], report).rows) == [0, 1, 2, 3, 4, 5]
    assert (said, report.files, report.bytes_read) == ([], 4, report.bytes_total)


def test_another_log_among_conn_logs_is_named(tmp_path, report, said):
    paths = write(tmp_path, {"dns.log": DNS, "conn.log": CLEAN})
    assert (numbers(read_all(paths, report).rows), report.passed_over) == ([0, 1, 2], 1)
    assert "dns.log is a dns.log" in said[0]


def test_a_log_with_no_header_takes_the_one_before(tmp_path):
    columns = STOCK[::-1]
    paths = write(tmp_path, {"a": header_of(columns) + tsv_line(0, {}, columns), "b": tsv_line(1, {}, columns)})
    assert numbers(read_all(paths[::-1]).rows) == [0, 1]


def test_standard_input_and_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN))))
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[json_line(3)], daemon=True).start()
    assert numbers(read_all(["-", pipe]).rows) == [0, 1, 2, 3]


@pytest.mark.parametrize("line", [tsv_line(), json_line()])
def test_blocks_have_a_few_thousand_rows(tmp_path, line):
    sizes = [len(block.rows) for block in read_logs(write(tmp_path, {"a": line * 20000}))]
    assert sum(sizes) == 20000
    assert 4000 < max(sizes) < 5000
