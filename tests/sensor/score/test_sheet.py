import csv
import io

import numpy as np
import pytest

from chameleon_sensor.read.block import ROW
from chameleon_sensor.records.address import pack
from chameleon_sensor.score import sheet


def table(uids, ends, anomaly, malicious):
    rows = np.zeros(len(uids), ROW)
    rows["uid"] = uids
    rows["orig_hi"], rows["orig_lo"] = pack("192.168.1.20")
    rows["resp_hi"], rows["resp_lo"] = pack("fd00::7")
    text = sheet.lines(rows, np.uint8(ends), np.float32(anomaly), np.float32(malicious))
    return list(csv.reader(io.StringIO(text.decode())))


def test_each_row_names_its_device():
    assert table([b"C1", b"C2", b""], [1, 2, 0], [0.25, 1234.5, 1], [0.9999999, 0, 1]) == [
        ["C1", "192.168.1.20", "0.250000", "1.000000"],
        ["C2", "fd00::7", "1234.500000", "0.000000"],
        ["", "", "", ""],
    ]


def test_odd_scores():
    assert table([b"C1"], [1], [np.nan], [-0.5]) == [["C1", "192.168.1.20", "", "-0.500000"]]


@pytest.mark.parametrize(
    ("uid", "cell"),
    [(b"=1+1", "'=1+1"), (b"@x,y", "'@x,y"), (b"-1", "'-1"), (b'"' * 38, '"' * 38), (b"a\nb\xff", "a?b?")],
)
def test_a_uid_stays_text(uid, cell):
    assert table([uid], [0], [0], [0]) == [[cell, "", "", ""]]


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="every row"):
        table([b"C1", b"C2"], [1], [0], [0])
