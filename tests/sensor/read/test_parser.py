import itertools
import json
import os
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.read.block import Label
from chameleon_sensor.read.layout import DEFAULTS, STOCK
from chameleon_sensor.read.logs import join
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.problems import MAX_LINE_BYTES
from chameleon_sensor.read.report import BURST, Report
from chameleon_sensor.read.write import format_header, format_rows
from tests.support.conn_lines import HEADER, header_of, json_line, numbers, tsv_line, tsv_lines, values

CLEAN = HEADER + tsv_lines(0, 3)
JSON = b"".join(map(json_line, range(3)))
DNS_COLUMNS = (*STOCK[:7], "trans_id", "query")
DNS = header_of(DNS_COLUMNS, "dns") + tsv_line(9, {"query": "example.org"}, DNS_COLUMNS)
DNS_JSON = json.dumps({name: values(9, {}).get(name, "x") for name in DNS_COLUMNS}).encode() + b"\n"
SHUFFLED = ("_path", *reversed(STOCK), "vlan")
NAMES = "\t".join(STOCK).encode() + b"\n"
SAME = {
    "json": JSON,
    "json with spaces": JSON.replace(b'":', b'" : ').replace(b',"', b', "'),
    "json with underscores": JSON.replace(b"id.", b"id_"),
    "json with other keys": JSON.replace(b"{", b'{"x":{"ts":[1,"]\\""]},"":null,'),
    "other columns": header_of(SHUFFLED) + b"".join(tsv_line(n, {}, SHUFFLED) for n in range(3)),
    "a new header": HEADER + tsv_line(0) + header_of(SHUFFLED) + tsv_line(1, {}, SHUFFLED) + json_line(2),
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "byte-order marks": b"\xef\xbb\xbf" + HEADER + tsv_lines(0, 2) + b"\xef\xbb\xbf" + json_line(2),
    "blank lines": CLEAN.replace(b"\n", b"\n\n \t\n"),
    "no last newline": CLEAN[:-1],
    "holes": b"\0" * 70000 + HEADER + tsv_line(0) + b"\0" * 9 + tsv_lines(1, 3),
    "pipes": CLEAN.replace(b"\\x09", b"|").replace(b"\t", b"|"),
    "a long separator": CLEAN.replace(b"\\x09", b"<>").replace(b"\t", b"<>"),
    "another unset mark": CLEAN.replace(b"\t-", b"\tNULL"),
    "only #fields": b"#fields\t" + NAMES + tsv_lines(0, 3),
    "no header": tsv_lines(0, 3),
    "no header, after a closed dns.log": DNS[: DNS.rindex(b"\n", 0, -1)] + b"\n#close\tx\n" + tsv_lines(0, 3),
    "no header, with zeek-scripts": b"".join(tsv_line(n, {}, DEFAULTS[-1]) for n in range(3)),
    "a plain line of names": NAMES + tsv_lines(0, 3),
    "padded names": NAMES.replace(b"\t", b" \t ") + tsv_lines(0, 3),
    "quoted csv": b"".join(b'"%b"\n' % line.replace(b"\t", b'","') for line in (NAMES + tsv_lines(0, 3)).splitlines()),
}


def parse(*pieces):
    said = []
    parser = Parser(Report(warn=said.append), "conn.log")
    block = join([*map(parser.feed, pieces), parser.finish()])
    return block, parser.report, said


@pytest.mark.parametrize("form", SAME)
def test_the_same_as_the_clean_file(form):
    block, report, said = parse(SAME[form])
    assert numbers(block.rows) == [0, 1, 2]
    assert np.array_equal(block.rows, parse(CLEAN)[0].rows)
    assert (report.rejected, report.passed_over, said) == (0, 0, [])


def test_only_the_required_columns():
    columns = ["proto", "id.resp_p", "id.resp_h", "id.orig_h", "ts"]
    line = tsv_line(0, {"id.resp_h": "::", "id.orig_h": "::", "ts": 1}, columns)
    assert parse(header_of(columns) + line * 500)[0].rows[["ts", "resp_p", "uid"]].tolist() == [(1, 443, b"")] * 500


@pytest.mark.parametrize("header", [header_of([*STOCK[:-1], "tunnel_parents   label   detailed-label"]), b""])
def test_three_spaces_before_labels(header):
    block, _, _ = parse(header + tsv_line(0, {"tunnel_parents": "-   Malicious   C&C"}))
    assert list(block.rows["label"]) == [Label.MALICIOUS]


def test_other_logs_are_passed_over():
    block, report, said = parse(DNS + CLEAN + DNS + DNS_JSON + HEADER + tsv_line(3))
    assert (numbers(block.rows), report.passed_over, report.rejected, said) == ([0, 1, 2, 3], 3, 0, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (tsv_line(7, {}, STOCK[:-1]), "the header has 21 columns, but the line has 20"),
        (tsv_line(7, {}, [*STOCK, "x"]), "the header has 21 columns, but the line has 22"),
        (b"x\t" * 5000 + b"\n", "the header has 21 columns, but the line has too many"),
        (tsv_line(7, {"id.orig_h": "\x1b[2J"}), "id.orig_h is no IP address: '\\x1b[2J'"),
        (json_line(7)[:-9] + b"\n", "the line is not one whole JSON object"),
        (json_line(7)[:-1] + json_line(8), "the line is not one whole JSON object"),
        (b'{"x":' + b"[" * 60000 + b"\n", "the line is not one whole JSON object"),
        (json_line(7, {"orig_name": "x"}).replace(b'"x"', b'"\\q"'), "orig_name is no valid text: '\\\\q'"),
        (b"ts went wrong\n", "the line is neither a row nor a header, or its lines end in a bare carriage return"),
        (b"x" * (MAX_LINE_BYTES + 1) + b"\n", "the line is longer than 65536 bytes"),
    ],
    ids=range(10),
)
def test_a_bad_line_spares_its_neighbours(line, cause):
    block, report, said = parse(CLEAN + line + tsv_line(3))
    assert (numbers(block.rows), report.rejected, said) == ([0, 1, 2, 3], 1, [f"conn.log:12: {cause}"])


def test_reports_are_bounded_but_counts_are_not():
    _, report, said = parse(CLEAN, *[b"x\n" * 100] * 50)
    assert (report.rejected, len(said)) == (5000, BURST)


def test_an_endless_line_is_not_held():
    parser = Parser(Report(warn=print), "")
    tracemalloc.start()
    for _ in range(100):
        parser.feed(b"x" * 500_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert (numbers(parser.feed(b"\n" + CLEAN).rows), parser.report.rejected) == ([0, 1, 2], 1)


@given(st.lists(st.sampled_from([*SAME.values(), DNS, b"junk\n", b"y" * 70000]), max_size=5), st.randoms())
def test_cuts_change_nothing(parts, chance):
    data = b"".join(parts)
    cuts = sorted([0, len(data), *(chance.randint(0, len(data)) for _ in range(20))])
    whole, _, said = parse(data)
    pieces, _, said_in_pieces = parse(*(data[start:stop] for start, stop in itertools.pairwise(cuts)))
    assert np.array_equal(whole.rows, pieces.rows)
    assert [line.split(" (")[0] for line in said] == [line.split(" (")[0] for line in said_in_pieces]


def test_fuzz():
    """Damaged logs never raise, and give only rows that keep ROW's promises. Set FUZZ_ROUNDS for a longer run."""
    chance = random.Random(1)
    odd = {"orig_name": "a\\x41\\\\", "orig_l2_addr": "00:11:22:33:44:55", "id.resp_h": "fe80::1", "duration": 6e-6}
    iso = json_line(5, odd | {"ts": "2025-01-01T12:00:00.5+01:00"})
    seeds = [*(data for data in SAME.values() if len(data) < 5000), DNS, iso * 3, tsv_line(6, odd, DEFAULTS[-1]) * 3]
    sharp = [*(bytes([byte]) for byte in b'\t\n\r\0"\\{}[],:#-.e9 \xff'), b"   ", b"9" * 30, b"\t" * 1100, b"\\ud800"]
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 3000))):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.choice([1, 3, 20])):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.choice([0, 1, 1, 30])] = chance.choice([*sharp, b"", chance.randbytes(2)])
        block, _, said = parse(bytes(data[: chance.choice([None, chance.randrange(len(data) + 1)])]))
        rows = block.rows
        assert all(line.isprintable() for line in said)
        assert ((rows["ts"] >= 0) & (rows["duration"] >= 0) & (rows["ts"] + rows["duration"] < 2.534e11)).all()
        assert all(text.decode("ascii").isprintable() for row in rows[["uid", "service"]].tolist() for text in row)
        again = parse(format_header(extras=True) + format_rows(block, extras=True))[0]
        assert (len(again.rows), again.names) == (len(rows), {key: block.names[key] for key in again.names})
