"""Each kind of value, through both formats."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.read.block import Label, Mark, Proto, State
from chameleon_sensor.read.names import name_key
from chameleon_sensor.read.parser import Parser
from chameleon_sensor.read.report import Report
from chameleon_sensor.records.address import pack
from tests.support.conn_lines import USUAL, header_of, json_line, tsv_line

COLUMNS = ["ts", "uid", *USUAL, "orig_l2_addr", "orig_name", "peer_name", "interim", "label"]


def parse(data):
    said = []
    return Parser(Report(warn=said.append), "x").feed(data), said


def both(changes):
    return parse(header_of(COLUMNS) + tsv_line(0, changes, COLUMNS) + json_line(0, changes))


@pytest.mark.parametrize(
    ("column", "value", "field", "expected"),
    [
        ("ts", 1735732800.096999, "ts", 1735732800.096),
        ("ts", 1735732800.0969999, "ts", 1735732800.097),
        ("ts", 1735732800, "ts", 1735732800),
        ("ts", 1735732800096, "ts", 1735732800.096),
        ("ts", 12.5, "ts", 12.5),
        ("ts", "2025-01-01T12:00:00.096535Z", "ts", 1735732800.096),
        ("ts", "2025-01-01 13:30:00+0130", "ts", 1735732800),
        ("ts", "2025-01-01T12:00:00", "ts", 1735732800),
        ("duration", None, "duration", 0),
        ("duration", 0.00043511390686035156, "duration", 0.000435),
        ("duration", 6e-06, "duration", 0.000006),
        ("duration", -0.5, "duration", 0),
        ("orig_bytes", None, "orig_bytes", 0),
        ("orig_bytes", "-", "orig_bytes", 0),
        ("orig_bytes", 10**400, "orig_bytes", 2.0**64),
        ("id.resp_p", 0, "resp_p", 0),
        ("id.resp_p", 65535.0, "resp_p", 65535),
        ("proto", "sctp", "proto", Proto.OTHER),
        ("proto", " udp ", "proto", Proto.UDP),
        ("proto", "UDP", "proto", Proto.UDP),
        ("conn_state", "RSTOS0", "state", State.RSTOS0),
        ("conn_state", "NEW", "state", State.OTHER),
        ("service", "http,ssl,-dtls,websocket", "service", b"http,ssl,-dtls,w"),
        ("service", "caf\N{LATIN SMALL LETTER E WITH ACUTE}", "service", b"caf??"),
        ("history", "^Z#", "history", b"^Z#"),
        ("local_orig", None, "local_orig", Mark.UNSET),
        ("local_orig", False, "local_orig", Mark.REMOTE),
        ("interim", True, "interim", 1),
        ("interim", False, "interim", 0),
        ("label", "mALICIOUS", "label", Label.MALICIOUS),
        ("label", "benign", "label", Label.BENIGN),
        ("label", "Background", "label", Label.NONE),
        ("orig_l2_addr", "00:1A:f2:d7:cf:65", "orig_mac", 0x001AF2D7CF65),
        ("orig_l2_addr", "00:1A:f2:d7:cf:6g", "orig_mac", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_good_values(column, value, field, expected):
    block, said = both({column: value})
    assert (list(block.rows[field]), said) == ([expected] * 2, [])


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("ts", value) for value in [None, -1.5, 1e300, 253402300800.5, 10**16, "nan", "inf", "12:00", "1e"]),
        *(("ts", f"{day}T12:00:00Z") for day in ["2025-02-29", "2025-13-01", "1969-01-01", "9999-12-31"]),
        *(("duration", value) for value in [1e12, "x", "1.2.3", "nan"]),
        *(("id.orig_h", value) for value in [None, "1.2.3", "1.2.3.256", "1.2.3.4.5", "fe80::1::2", "host", "1" * 60]),
        *(("id.resp_p", value) for value in [None, 65536, -1, 1.5, "http"]),
        *(("resp_pkts", value) for value in [-1, "12x", "1,000"]),
        ("proto", None),
        ("local_resp", "maybe"),
    ],
)
def test_bad_values(column, value):
    block, said = both({column: value})
    assert len(block.rows) == 0
    assert [line.split(" is ")[0] for line in said] == [f"x:4: {column}", f"x:5: {column}"]


def test_milliseconds_just_after_1970():
    assert list(parse(json_line(0, {"ts": 12500}))[0].rows["ts"]) == [12.5]


@given(st.datetimes(datetime(1990, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)), st.integers(-720, 840))
def test_every_form_of_a_time_agrees(moment, minutes):
    micros = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    forms = [micros / 1e6, micros // 1000, moment.astimezone(timezone(timedelta(minutes=minutes))).isoformat()]
    assert [time for form in forms for time in both({"ts": form})[0].rows["ts"]] == [micros // 1000 / 1000] * 6


@given(st.ip_addresses(), st.floats(0, 1e19))
def test_addresses_and_numbers_as_python_reads_them(address, number):
    rows = both({"id.resp_h": str(address), "resp_bytes": number})[0].rows
    assert rows[["resp_hi", "resp_lo"]].tolist() == [pack(str(address))] * 2
    assert list(rows["resp_bytes"]) == pytest.approx([number] * 2, rel=1e-14)


def test_names_are_unescaped():
    name = 'Zo\N{LATIN SMALL LETTER E WITH DIAERESIS}\'s "TV"\t\\'
    tsv = tsv_line(0, {"orig_name": 'Zo\\xc3\\xab\'s "TV"\\x09\\\\', "peer_name": "(empty)"}, COLUMNS)
    block, _ = parse(header_of(COLUMNS) + tsv + json_line(0, {"orig_name": name, "peer_name": ""}))
    assert block.names == {name_key(name): name}
    assert block.rows[["orig_name", "peer_name"]].tolist() == [(name_key(name), 0)] * 2


def test_every_block_has_the_text_of_each_of_its_names():
    parser = Parser(Report(), "x")
    names = [f"host-{number % 3000}" for number in range(7000)]
    for _ in range(2):
        block = parser.feed(b"".join(json_line(0, {"peer_name": name}) for name in names))
        assert [block.names[key] for key in block.rows["peer_name"]] == names
