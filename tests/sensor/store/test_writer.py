import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.store.folder import sole_use
from chameleon_sensor.store.incidents import count_incidents, read_incidents
from chameleon_sensor.store.status import Status, read_devices, read_status
from chameleon_sensor.store.writer import DAY, Checkpoint, Writer
from tests.support.sample_incident import START, incident


def checkpoint(changes=b"", *, whole=False, clock=START, position=b"here"):
    return Checkpoint(position, changes, whole, [], Status(running=True, clock=clock), keep_days=30)


@pytest.fixture
def writer(tmp_path):
    with closing(Writer(tmp_path)) as writer:
        yield writer


def test_a_folder_that_was_never_used_reads_as_empty_and_is_not_made(tmp_path):
    state = tmp_path / "none"
    assert (read_status(state), read_devices(state), read_incidents(state)) == (None, [], [])
    assert not state.exists()


def test_history_is_the_last_whole_and_the_changes_since(tmp_path):
    with closing(Writer(tmp_path)) as writer:
        assert writer.wants_whole_history()
        for changes, whole in (b"old", True), (b"older change", False), (b"whole", True), (b"change", False):
            writer.save([], b"outbox", checkpoint(changes, whole=whole, position=changes))
    with closing(Writer(tmp_path)) as writer:
        assert (list(writer.history()), writer.position, writer.outbox) == ([b"whole", b"change"], b"change", b"outbox")
        assert not writer.wants_whole_history()
        writer.save([], b"", checkpoint(bytes(2 << 20)))
        assert writer.wants_whole_history()
    assert read_status(tmp_path) == Status(running=False, clock=START)


def test_an_older_revision_never_replaces_a_newer(writer, tmp_path):
    writer.save([incident(revision=9, severity="high")])
    writer.save([incident(revision=4), incident(revision=9)])
    assert read_incidents(tmp_path) == [incident(revision=9, severity="high")]


def test_closed_incidents_expire_by_the_logs_clock_but_not_by_its_jumps(writer, tmp_path):
    writer.save([incident(1, status="closed"), incident(2)], checkpoint=checkpoint(clock=100))
    for day in range(30):
        writer.save([], checkpoint=checkpoint(clock=START + day * DAY))
    assert count_incidents(tmp_path) == 2
    for day in 30, 31:
        writer.save([], checkpoint=checkpoint(clock=START + day * DAY))
    assert read_incidents(tmp_path) == [incident(2)]


def test_a_checkpoint_that_does_not_fit_leaves_the_one_before(writer, tmp_path):
    writer.save([incident(1)], checkpoint=checkpoint(b"first", whole=True))
    writer._connection.execute("PRAGMA max_page_count = 50")
    with pytest.raises(UserError, match="free some space"):
        writer.save([incident(2)], checkpoint=checkpoint(bytes(1 << 20), whole=True, position=b"later"))
    with closing(Writer(tmp_path)) as again:
        assert (list(again.history()), again.position, count_incidents(tmp_path)) == ([b"first"], b"here", 1)


@pytest.mark.parametrize("start", [0, 4096, 40960])
def test_a_damaged_file_is_named_and_left_alone(tmp_path, start):
    with closing(Writer(tmp_path)) as writer:
        writer.save(map(incident, range(30)), checkpoint=checkpoint(whole=True))
    content = bytearray((tmp_path / "state.db").read_bytes())
    content[start : start + 8192] = random.Random(0).randbytes(8192)
    (tmp_path / "state.db").write_bytes(content)
    with pytest.raises(UserError, match=r"state\.db is damaged .* move it away"):
        Writer(tmp_path)
    assert (tmp_path / "state.db").read_bytes() == content


@pytest.mark.parametrize("use", [Writer, read_status, read_incidents])
def test_an_unknown_format_is_refused(tmp_path, use):
    with closing(sqlite3.connect(tmp_path / "state.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="has format 99, and this sensor reads 1"):
        use(tmp_path)


def test_the_lock_keeps_out_a_second_daemon_only_while_it_is_held(tmp_path):
    with sole_use(tmp_path), pytest.raises(UserError, match="another sensor is running"), sole_use(tmp_path):
        pass
    with sole_use(tmp_path):
        assert os.listdir(tmp_path) == ["lock"]  # noqa: PTH208


def test_reading_state_imports_nothing_heavy():
    modules = ", ".join(f"chameleon_sensor.store.{name}" for name in ("status", "incidents", "decisions"))
    check = f"import sys, {modules}; sys.exit(bool({{'numpy', 'zmq', 'onnxruntime'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
