import numpy as np
import pytest
from zat.log_to_dataframe import LogToDataFrame

from chameleon_sensor.api import UserError, scan
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.write import write_log
from tests.support.traffic import DEVICE, calls, joined, routine, sweep


def test_a_log_and_its_zat_frame_give_the_same_result(tmp_path):
    write_log(tmp_path / "conn.log", Block(joined(routine(), sweep(43200, 5000, 0.25), calls(50000, "45.1.1.1"))))
    from_log, from_frame = scan(tmp_path / "conn.log"), scan(LogToDataFrame().create_dataframe(tmp_path / "conn.log"))
    assert [(it.device, it.kind) for it in from_log.incidents] == [(DEVICE, "scan")]
    assert (from_frame.incidents, from_frame.devices) == (from_log.incidents, from_log.devices)
    np.testing.assert_equal(from_frame.scores, from_log.scores)
    assert from_log.scores["device"][[0, -1]].tolist() == [DEVICE, None]
    assert np.isnan(from_log.scores["malicious"]).sum() == 1


def test_an_empty_log_gives_empty_columns_and_a_missing_one_an_error(tmp_path):
    (tmp_path / "conn.log").touch()
    assert [len(column) for column in scan([str(tmp_path / "conn.log")]).scores.values()] == [0] * 4
    with pytest.raises(UserError, match="Cannot read"):
        scan(tmp_path / "missing.log")
