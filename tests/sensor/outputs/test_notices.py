import os

import msgspec

from chameleon_sensor.outputs.notices import ROTATE_BYTES, append_notice
from tests.support.sample_incident import incident

LINE = msgspec.json.encode(incident()) + b"\n"


def test_half_a_line_does_not_spoil_the_next(tmp_path):
    (tmp_path / "notices.jsonl").write_bytes(b'{"id')
    append_notice(tmp_path, incident())
    assert (tmp_path / "notices.jsonl").read_bytes() == b'{"id\n' + LINE


def test_a_large_file_is_moved_once_zeek_has_had_time_to_read_it(tmp_path):
    file = tmp_path / "notices.jsonl"
    file.write_bytes(b"\n" * (ROTATE_BYTES + 1))
    append_notice(tmp_path, incident())
    assert file.stat().st_size > ROTATE_BYTES
    os.utime(file, (0, 0))
    append_notice(tmp_path, incident())
    assert file.read_bytes() == LINE
    assert (tmp_path / "notices.jsonl.1").read_bytes().endswith(LINE)
