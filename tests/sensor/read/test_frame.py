import io
import ipaddress

import numpy as np
import pandas as pd
import pytest
from zat.log_to_dataframe import LogToDataFrame

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.frame import from_frame
from tests.support.conn_lines import HEADER, json_line, tsv_line, values

CHANGES = [{"ts": 1735732800.123}, {"duration": None, "orig_bytes": None, "service": None}, {"id.resp_h": "fd00::1"}]


@pytest.fixture
def rows(read):
    return read(HEADER + b"".join(map(tsv_line, range(3), CHANGES, strict=True))).rows


@pytest.fixture
def frame():
    return pd.DataFrame(map(values, range(3), CHANGES, strict=True))


def test_zat(rows, tmp_path):
    assert np.array_equal(from_frame(LogToDataFrame().create_dataframe(str(tmp_path / "conn.log"))).rows, rows)


def test_pandas_reading_json(rows):
    frame = pd.read_json(
        io.BytesIO(b"".join(map(json_line, range(3), CHANGES, strict=True))), lines=True, precise_float=True
    )
    assert np.array_equal(from_frame(frame).rows, rows)


def test_zoned_times_address_objects_and_a_repeated_index(rows, frame):
    frame["ts"] = pd.to_datetime(frame["ts"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    frame["id.resp_h"] = frame["id.resp_h"].map(ipaddress.ip_address)
    assert np.array_equal(from_frame(frame.set_axis([7, 7, 7])).rows, rows)


def test_no_rows(frame):
    assert len(from_frame(frame[:0]).rows) == 0


def test_faults_are_named(frame):
    with pytest.raises(UserError, match="no proto column"):
        from_frame(frame.drop(columns="proto"))
    with pytest.raises(UserError, match="no conn_state"):
        from_frame(frame.iloc[:, :7].assign(query="x"))
    with pytest.raises(UserError, match=r"position 1 is bad \(id\.orig_h is no IP address: 'x'"):
        from_frame(frame.assign(**{"id.orig_h": ["::1", "x", "::1"]}))
