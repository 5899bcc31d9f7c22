import gzip

import numpy as np
import pytest

from chameleon_sensor.errors import UserError
from chameleon_trainer.data.table import Roles, make_tables
from chameleon_trainer.data.table_files import read_frames
from tests.support import conn_lines
from tests.support.flows import flow_table, flows

FRAME = flows(60)
CLEAN = FRAME.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "european": FRAME.to_csv(index=False, sep=";", decimal=","),
    "thousands": FRAME.assign(bytes=FRAME.bytes.map("{:,}".format)).to_csv(index=False),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": CLEAN.replace(",", ", "),
    "titled": f"Flows, March\n\n{CLEAN},,,,,\n \n",
    "row numbers": FRAME.to_csv(),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "joined": FRAME[:30].to_csv(index=False) + FRAME[30:].to_csv(index=False),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": FRAME.to_parquet(),
}


def load(tmp_path, content, names=None):
    path = tmp_path / "flows"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return make_tables(read_frames([path], "label", names), Roles(negative=["normal"]))[0]


@pytest.mark.parametrize("how", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, how):
    table, expected = load(tmp_path, SAVED[how]), flow_table(60)
    assert table.names == expected.names
    np.testing.assert_array_equal(table.features, expected.features)
    np.testing.assert_array_equal(table.classes, expected.classes)


def test_a_file_without_a_header(tmp_path):
    assert len(load(tmp_path, BODY, HEADER.split(","))) == 60
    assert list(read_frames([tmp_path / "flows"], "6", []).columns) == list("123456")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "has no rows"),
        (BODY, "--names"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        (CLEAN + "0.5,3", "data row 61: 2 values under 6"),
        (CLEAN + "Total,1,,,,", "data row 61: 'duration' holds numbers"),
        (CLEAN.replace("ttl", "bytes"), "more than one column named 'bytes'"),
        (SAVED["gzip"][:-20], "cannot be read"),
        (SAVED["parquet"][:-20], "cannot be read"),
        ("a;label\n" + "1,234;normal\n5;x\n" * 20, "'1,234' is not a plain one"),
        ("a;b;label\n" + "1,5;2.5;normal\n", "different decimal marks"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_refusals_name_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, content)


def test_a_labelled_zeek_log(tmp_path):
    path = tmp_path / "conn.json"
    lines = (conn_lines.json_line(n, {"label": ["Benign", "Malicious"][n % 2], "id.resp_p": n}) for n in range(30))
    path.write_bytes(b"".join(lines))
    table, _ = make_tables(read_frames([path], "label"), Roles())
    assert table.labels.tolist() == [False, True] * 15
    assert table.columns(["id.resp_p"]).features[:, 0].tolist() == list(range(30))
