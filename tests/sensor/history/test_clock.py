import numpy as np
import pytest

from tests.support.traffic import DEVICE, START, alerts_of, calls, features_of, fed, joined, routine, sweep

HOUR, YEAR = 3600, 365 * 86400


@pytest.mark.parametrize("leap", [5 * HOUR, 80 * YEAR, -50 * YEAR])
def test_one_absurd_time_neither_moves_the_clock_nor_blinds(leap):
    rows = joined(routine(), calls(12 * HOUR + leap), calls(12 * HOUR + np.arange(0, HOUR, 300)), sweep(13 * HOUR))
    assert fed(rows).clock == pytest.approx(START + 13 * HOUR + 20, abs=1)
    assert [(alert.device, alert.kind) for alert in alerts_of(rows)] == [(DEVICE, "scan")]


def test_an_absurd_first_row_is_outvoted():
    rows = joined(calls(80 * YEAR), routine())
    assert fed(rows).clock == pytest.approx(rows["ts"][-1], abs=1)
    assert features_of(rows)["known_seconds"][-1] > 10 * HOUR


def test_a_lasting_jump_is_adopted_and_is_no_time_spent_learning():
    rows = joined(calls(np.arange(0, HOUR, 60) - START + 100), routine(2))
    assert fed(rows).clock == pytest.approx(rows["ts"][-1], abs=1)
    assert features_of(rows)["known_seconds"][-1] == pytest.approx(3 * HOUR, abs=900)


def test_a_run_of_late_rows_adds_no_time():
    late = calls(11 * HOUR + np.arange(40), resp_p=22)
    assert features_of(joined(routine(), late, calls(12 * HOUR)))["known_seconds"][-1] == pytest.approx(
        12 * HOUR, abs=90
    )


def test_a_long_connection_makes_nothing_negative():
    rows = joined(routine(), calls(2 * HOUR, duration=10 * HOUR), calls(HOUR), calls(12 * HOUR + 5, duration=1e15))
    assert all(np.isfinite(column).all() and (column >= 0).all() for column in features_of(rows).values())


def test_a_near_silent_device_ages_by_the_log():
    known = features_of(calls(np.arange(20) * 3 * HOUR))["known_seconds"]
    assert known[-1] == pytest.approx(57 * HOUR, abs=3 * HOUR)
