import numpy as np
import pandas as pd
import pytest

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Roles, make_tables
from chameleon_trainer.data.table_folds import leaks, make_folds
from tests.support.flows import flow_table, flows


def table_of(values, labels=(0, 1), **roles):
    frame = pd.concat([pd.DataFrame({"x": values})] * 20, ignore_index=True)
    return make_tables(frame.assign(label=np.resize(labels, len(frame))), Roles(**roles))[0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.5", " 2 ", "1E3", "-", "41\xa0900"], [1.5, 2, 1000, -1, 41900]),
        (["3", "Infinity", "NaN", "7"], [3, 7, -1, 7]),
        (["TRUE", "false"], [1, 0]),
        ([-4, None], [-4, -9]),
        (pd.to_timedelta([1.5, None], unit="s"), [1.5, -1]),
        (pd.to_datetime([60, 120], unit="s"), [60, 120]),
        (["udp", "tcp", " tcp", "tcp", "-", ""], [2, 0, 0, 0, 1, 1]),
        (["10.0.0.1", "10.0.0.2"], [0, 1]),
        ([["a"], ["a", "b"]], [0, 1]),
    ],
)
def test_values(values, expected):
    assert table_of(values).features[: len(expected), 0].tolist() == expected


@pytest.mark.parametrize("odd", ["#DIV/0!", "12%", "1,234", "1 234", "0x0b"])
def test_one_odd_number_does_not_turn_a_column_into_names(odd):
    with pytest.raises(UserError, match="row 3: 'x' holds numbers"):
        table_of(["1", "2", odd, "4"])
    assert table_of(["1", "2", odd, "4"], nominal=["X"]).nominal.tolist() == [True]


@pytest.mark.parametrize(
    ("labels", "roles"),
    [
        ([0.0, 1.0], {}),
        ([False, True], {}),
        (["Benign", "Malicious ", "BENIGN", "malicious"], {}),
        ([1, 0], {"positive": ["0"]}),
        (["ok", "dos", "ok.", "scan"], {"negative": ["OK"]}),
    ],
)
def test_labels(labels, roles):
    assert table_of(range(4), labels, **roles).labels[:4].tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("labels", "roles", "message"),
    [
        (["ok", "dos"], {}, "holds 'ok', 'dos'; say which"),
        (["ok", "dos"], {"positive": ["ddos"]}, "no row's 'label' is 'ddos'"),
        (["0", "1", ""], {}, "row 3: 'label' is empty"),
        ([1], {}, "at least 10 of each"),
        ([0, 1], {"drop": ["y"]}, "no column named 'y'"),
        ([0, 1], {"drop": ["x"]}, "no column left"),
    ],
)
def test_refusals(labels, roles, message):
    with pytest.raises(UserError, match=message):
        table_of(range(4), labels, **roles)


def test_test_rows_teach_the_encoding_nothing():
    other = flows(2000, 1).assign(service="irc", bytes=-5).iloc[:, ::-1]
    table, test = make_tables(flows(), Roles(negative=["normal"]), other)
    np.testing.assert_array_equal(table.features, flow_table().features)
    assert set(test.columns(["service"]).features.flat) == {3}


def test_columns_that_give_the_label_away_are_named():
    frame = flows(3000).sort_values("label")
    host = np.random.default_rng(0).integers(100, size=3000) * 2 + (frame.label == "normal")
    frame = frame.assign(id=range(3000), kind=frame.label, host=host.map("h{}".format))
    assert set(leaks(make_tables(frame, Roles(negative=["normal"]))[0])) == {"id", "kind", "host"}


@pytest.mark.parametrize("group", [None, "ttl"])
def test_folds_check_each_row_once_and_keep_groups_whole(group):
    table, _ = make_tables(flows(), Roles(negative=["normal"], group=group))
    folds = make_folds(table, 5, 0)
    assert sorted(np.concatenate([fold.check for fold in folds])) == list(range(600))
    for fit, check in folds:
        assert sorted([*fit, *check]) == list(range(600))
        assert table.labels[fit[:40]].mean() == pytest.approx(table.labels[fit].mean(), abs=0.03)
        assert not group or not set(table.groups[fit]) & set(table.groups[check])
