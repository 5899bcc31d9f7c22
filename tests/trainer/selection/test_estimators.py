import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from zat.log_to_dataframe import LogToDataFrame

from chameleon_trainer import ParetoSelector, SwarmSelector
from tests.support import conn_lines
from tests.support.flows import flow_table, flows


@pytest.mark.parametrize("selector", [SwarmSelector(budget=1), ParetoSelector(budget=31)])
def test_a_dataframe_keeps_its_types(selector):
    frame = flows()
    labels = frame.pop("label")
    fitted = clone(selector).set_params(negative="normal").fit(frame, labels, groups=frame.ttl)
    assert fitted.get_feature_names_out().tolist() == ["bytes", "service"]
    assert fitted.transform(frame).equals(frame[["bytes", "service"]])
    with pytest.raises(ValueError, match="positive= or negative="):
        selector.fit(frame, labels)


def test_arrays_in_a_pipeline():
    table = flow_table()
    pipeline = make_pipeline(SwarmSelector(budget=1), DecisionTreeClassifier())
    assert cross_val_score(pipeline, table.features, table.labels, cv=2).tolist() == [1, 1]


def test_a_zat_dataframe_and_its_leak(tmp_path):
    lines = (conn_lines.tsv_line(n, {"duration": 90.5 if n % 3 else 0.5}) for n in range(60))
    (tmp_path / "conn.log").write_bytes(conn_lines.header_of(conn_lines.STOCK) + b"".join(lines))
    frame = LogToDataFrame().create_dataframe(str(tmp_path / "conn.log"))
    with pytest.warns(UserWarning, match="'duration' gives the label away"):
        selected = SwarmSelector(budget=1).fit_transform(frame, [n % 3 > 0 for n in range(60)])
    assert selected.equals(frame[["duration"]])
