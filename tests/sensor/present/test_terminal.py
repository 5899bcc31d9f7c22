import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.present.terminal import print_json, print_table
from chameleon_sensor.present.text import figure, printable, size, span


@given(st.text())
def test_printable_leaves_nothing_that_acts(text):
    assert printable(text).isprintable()


def test_printable_keeps_real_names():
    assert printable("Jürgen's 客厅 TV") == "Jürgen's 客厅 TV"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (span(1), "1 second"),
        (span(-5), "0 seconds"),
        (span(5400), "90 minutes"),
        (span(3 * 86400), "3 days"),
        (size(999), "999 B"),
        (size(2.5e9), "2.5 GB"),
        (figure(12345.6), "12,346"),
        (figure(0.971), "0.97"),
        (figure(1e-9), "0"),
    ],
)
def test_figures(shown, expected):
    assert shown == expected


def test_json_escapes_every_control_and_reads_back(capsys):
    print_json(["é\x9b\x7f\u202e\x1b"])
    line = capsys.readouterr().out
    assert line == '"é\\u009b\\u007f\\u202e\\u001b"\n'
    assert json.loads(line) == "é\x9b\x7f\u202e\x1b"


def test_a_name_that_the_terminal_cannot_encode_is_spelled_out(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="latin-1"))
    print_table((), [("é客",)])
    assert sys.stdout.buffer.getvalue() == b"\xe9\\u5ba2\n"


def test_wide_characters_stay_aligned(capsys):
    print_table((), [("客厅", "a"), ("hall", "b")])
    assert capsys.readouterr().out == "客厅  a\nhall  b\n"


@pytest.mark.parametrize("columns", [40, 80])
def test_the_last_column_wraps_on_a_terminal_and_loses_nothing(capsys, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table((), [("x" * 20, "word " * 40)])
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= columns
    assert shown.count("word") == 40
