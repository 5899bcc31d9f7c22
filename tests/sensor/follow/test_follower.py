import gzip
import os
import shutil
import time
import tracemalloc

import pytest

from chameleon_sensor.follow import follower as module
from chameleon_sensor.follow.follower import State
from chameleon_sensor.follow.position import REMEMBERED
from chameleon_sensor.read.layout import STOCK
from tests.support.conn_lines import HEADER, header_of, json_line, tsv_line, tsv_lines
from tests.support.fake_zeek import FakeZeek

UP_OR_DOWN = pytest.mark.parametrize("down", [False, True], ids=["up", "down"])


def upto(count):
    return list(range(count))


@pytest.fixture
def begun(zeek, watcher):
    """Has read row 0."""
    zeek.write(tsv_line(0))
    assert watcher.drain() == [0]
    return watcher


@pytest.fixture
def log(tmp_path):
    """For what FakeZeek does not do."""
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/conn.log").write_bytes(HEADER + tsv_line(0))
    return tmp_path / "logs/conn.log"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@UP_OR_DOWN
def test_half_a_row(zeek, begun, down):
    zeek.write(tsv_line(1)[:40])
    assert begun.drain() == [0]
    if down:
        begun.restart()
    zeek.write(tsv_line(1)[40:] + b"junk\n")
    assert begun.drain() == [0, 1]
    assert begun.said == [f"{zeek.log}:11: the header has 21 columns, but the line has 1"]


@UP_OR_DOWN
@pytest.mark.parametrize("how", FakeZeek.ROTATIONS)
def test_rotations_between_two_looks(zeek, begun, how, down):
    if down:
        begun.restart()
    for number in range(1, 4):
        zeek.write(tsv_line(number))
        zeek.rotate(how)
    zeek.write(tsv_line(4))
    assert begun.drain() == upto(5)
    follower = begun.follower
    assert (follower.rotations, follower.gaps, follower.lag, follower.state, begun.said) == (3, 0, 0, "following", [])


def test_a_log_that_is_deleted_is_still_finished(zeek, begun):
    zeek.write(tsv_line(1))
    zeek.rotate("zeekctl")
    zeek.archives[0].unlink()
    zeek.write(tsv_line(2))
    assert (begun.drain(), begun.gaps) == (upto(3), 0)


def test_a_writer_that_keeps_the_renamed_file(log, watch):
    watcher = watch(log)
    watcher.drain()
    old = log.rename(log.with_name("conn.log.1"))
    log.touch()
    watcher.drain()
    append(old, tsv_line(1)[:-1])
    watcher.drain()
    log.write_bytes(HEADER + tsv_line(2))
    assert watcher.drain() == upto(3)


def test_logrotate_numbers_run_backwards(log, watch):
    watcher = watch(log)
    watcher.drain()
    watcher.restart()
    for number in range(12):
        path = log.with_name(f"conn.log.{12 - number}.gz")
        path.write_bytes(gzip.compress(HEADER + tsv_line(number)))
        os.utime(path, (1e9 - number, 1e9 - number))
    log.write_bytes(HEADER + tsv_line(12))
    assert (watcher.drain(), watcher.gaps) == (upto(13), 0)


def test_waits_for_a_log_and_its_folder(tmp_path, watch, monkeypatch):
    monkeypatch.setattr(module, "ROTATION_SECONDS", 0)
    folder = tmp_path / "logs"
    watcher = watch(folder)
    assert (watcher.drain(), watcher.drain(), watcher.follower.position) == ([], [], None)
    assert (watcher.follower.state, watcher.said) == (State.WAITING, [f"{folder} does not exist yet; waiting"])
    folder.mkdir()
    (folder / "conn.log").write_bytes(HEADER + tsv_line(0))
    assert (watcher.drain(), watcher.follower.reason) == ([0], None)

    folder.rename(tmp_path / "away")
    assert (watcher.drain(), watcher.follower.state, len(watcher.said)) == ([0], State.WAITING, 2)
    (tmp_path / "away").rename(folder)
    append(folder / "conn.log", tsv_line(1))
    assert (watcher.drain(), watcher.follower.state, watcher.gaps) == ([0, 1], State.FOLLOWING, 0)


def test_a_pipe_does_not_block(tmp_path, watch):
    os.mkfifo(tmp_path / "conn.log")
    watcher = watch(tmp_path / "conn.log")
    assert watcher.drain() == []
    assert "Not a regular file" in watcher.follower.reason


@UP_OR_DOWN
@pytest.mark.parametrize("move", ["link", "folder", "file"])
def test_a_log_that_moves_to_where_no_archives_are(log, tmp_path, watch, move, down):
    link = tmp_path / "current"
    link.symlink_to(log.parent)
    watcher = watch(link / "conn.log")
    watcher.drain()
    if down:
        watcher.restart()
    append(log, tsv_line(1))
    if move == "link":
        link.unlink()
        link.symlink_to(tmp_path / "next")
    else:
        (log.parent if move == "folder" else log).rename((tmp_path if move == "folder" else log.parent) / "yesterday")
    link.resolve().mkdir(exist_ok=True)
    (link / "conn.log").write_bytes(HEADER + tsv_line(2))
    assert (watcher.drain(), watcher.gaps) == (upto(3), 0)


@UP_OR_DOWN
@pytest.mark.parametrize("count", [1, 50], ids=["as long", "longer"])
@pytest.mark.parametrize("closed", [False, True], ids=["crash", "stop"])
def test_zeek_restarts(zeek, begun, down, count, closed):
    zeek.close() if closed else zeek.crash()
    begun.drain()
    if down:
        begun.restart()
    zeek.write(tsv_lines(1, 1 + count))
    assert (begun.drain(), begun.gaps) == (upto(1 + count), not closed)


def test_zeek_restarts_and_repeats_its_first_row(zeek, begun):
    zeek.write(tsv_lines(1, 4))
    begun.drain()
    begun.restart()
    zeek.restart()
    zeek.write(tsv_line(0) + tsv_lines(5, 9))
    assert begun.drain() == [0, 1, 2, 3, 0, 5, 6, 7, 8]


def test_a_longer_copy_in_its_place_is_the_same_log(log, watch):
    watcher = watch(log)
    watcher.drain()
    log.with_name(".part").write_bytes(log.read_bytes() + tsv_line(1))
    log.with_name(".part").replace(log)
    assert (watcher.drain(), watcher.follower.rotations) == ([0, 1], 0)


@pytest.mark.parametrize("zeros", [False, True])
def test_a_power_cut_takes_back_rows_that_were_read(log, watch, zeros):
    append(log, tsv_lines(1, 9))
    watcher = watch(log)
    watcher.drain()
    watcher.restart()
    size = log.stat().st_size
    os.truncate(log, len(HEADER + tsv_lines(0, 5)))
    if zeros:
        os.truncate(log, size)
    watcher.drain()
    append(log, tsv_line(9))
    assert (watcher.drain(), watcher.report.rejected) == (upto(10), 0)


@UP_OR_DOWN
def test_copytruncate_keeps_the_columns_and_half_a_row(tmp_path, watch, down):
    columns = STOCK[::-1]
    zeek = FakeZeek(tmp_path, header=header_of(columns))
    zeek.write(tsv_line(0, {}, columns) + tsv_line(1, {}, columns)[:30])
    watcher = watch(zeek.log)
    watcher.drain()
    if down:
        watcher.restart()
    zeek.rotate("copytruncate")
    watcher.drain()
    zeek.write(tsv_line(1, {}, columns)[30:] + tsv_line(2, {}, columns))
    zeek.crash()
    assert (watcher.drain(), watcher.said) == (upto(3), [])
    assert watch(zeek.log).drain() == [2]  # a first start finds the header in the archive


def test_rows_between_the_copy_and_the_truncation_are_a_gap(zeek, begun):
    rotation = zeek.rotating("copytruncate")
    next(rotation)
    zeek.write(tsv_line(1))
    list(rotation)
    zeek.write(tsv_line(2))
    assert (begun.drain(), begun.gaps) == ([0, 2], 1)
    assert begun.said[0].startswith(f"{len(tsv_line(1))} bytes are lost after line 9 of")


def test_nuls_are_skipped_in_bounded_memory(log, watch):
    log.write_bytes(bytes(30_000_000) + tsv_line(0))
    tracemalloc.start()
    seen = watch(log).drain()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (seen, peak < 8e6) == ([0], True)


def test_a_first_start_leaves_the_archives_alone(zeek, watcher):
    for number in range(REMEMBERED + 10):
        zeek.write(tsv_line(1000 + number))
        zeek.rotate("zeekctl")
    zeek.write(tsv_line(0))
    watcher.drain()
    watcher.restart()
    for number in range(1, 2 * REMEMBERED):
        zeek.rotate("zeekctl")
        zeek.write(tsv_line(number))
    watcher.drain()
    for archive in zeek.archives:  # as a restore from a backup does
        archive.touch()
    zeek.rotate("zeekctl")
    zeek.write(tsv_line(2 * REMEMBERED))
    assert (watcher.drain(), watcher.gaps) == (upto(2 * REMEMBERED + 1), 0)
    assert len(watcher.follower.position.encode()) < 5000


@pytest.mark.parametrize("part", [0, 0.02, 0.5])
@pytest.mark.parametrize("which", [0, 1])
def test_waits_for_an_archive_that_is_being_compressed(zeek, begun, which, part):
    begun.restart()
    for start in 1, 500:
        zeek.write(tsv_lines(start, start + 499))
        zeek.rotate("zeekctl")
    zeek.write(tsv_line(999))
    packed = zeek.archives[which].read_bytes()
    zeek.archives[which].write_bytes(packed[: int(len(packed) * part)])
    assert 999 not in begun.drain()
    assert (begun.follower.state, "still being compressed" in begun.follower.reason) == (State.CATCHING_UP, True)
    append(zeek.archives[which], packed[int(len(packed) * part) :])
    assert (begun.drain(), begun.gaps, begun.report.rejected) == (upto(1000), 0, 0)


def test_an_archive_that_stays_cut_off_is_a_gap(zeek, begun):
    begun.restart()
    zeek.write(tsv_lines(1, 500))
    zeek.rotate("zeekctl")
    zeek.write(tsv_line(500))
    os.truncate(zeek.archives[0], 3000)
    os.utime(zeek.archives[0], (time.time() - 61,) * 2)
    *first, last = begun.drain()
    assert (first, last, begun.gaps, begun.report.rejected) == (upto(len(first)), 500, 1, 0)
    assert "cut off" in begun.said[0]


@pytest.mark.parametrize(
    ("gone", "seen", "cause"), [(0, [0, 2, 3, 4], "lines after line 9"), (1, [0, 1, 3, 4], "no archive covers")]
)
def test_an_archive_that_is_gone_is_a_gap(zeek, begun, gone, seen, cause):
    begun.restart()
    for number in range(1, 4):
        zeek.write(tsv_line(number))
        zeek.rotate("zeekctl")
    zeek.write(tsv_line(4))
    zeek.archives[gone].unlink()
    assert (begun.drain(), begun.gaps) == (seen, 1)
    assert cause in begun.said[0]


def test_the_systemd_layout(tmp_path, watch):
    log = tmp_path / "var/spool/zeek/logger-1/conn.log"
    archive = tmp_path / "var/logs/zeek/2025-01-01/conn.12:00:00-13:00:00.log.gz"
    for path in log, archive:
        path.parent.mkdir(parents=True)
    log.write_bytes(json_line(0))
    watcher = watch(log)
    watcher.drain()
    watcher.restart()
    archive.write_bytes(gzip.compress(json_line(0) + json_line(1)))
    for name in "conn-summary.12:00:00-13:00:00.log.gz", "conn_long.12:00:00-13:00:00.log.gz", "conn.1.log.zst":
        archive.with_name(name).write_bytes(gzip.compress(json_line(7)))
    log.write_bytes(json_line(2))
    assert watcher.drain() == upto(3)


@UP_OR_DOWN
@pytest.mark.parametrize("header", [b"", HEADER[:20], HEADER], ids=["empty", "part", "header"])
def test_a_start_before_the_first_row(log, watch, header, down):
    log.write_bytes(header)
    watcher = watch(log)
    assert (watcher.drain(), watcher.follower.state) == ([], State.FOLLOWING)
    if down:
        watcher.restart()
    append(log, (HEADER + tsv_line(0))[len(header) :])
    shutil.copy(log, log.with_name("conn.log.1"))
    log.write_bytes(HEADER + tsv_line(1))
    assert (watcher.drain(), watcher.said) == ([0, 1], [])


def test_another_path(zeek, begun, watch, tmp_path):
    zeek.write(tsv_line(1))
    begun.log = zeek.log.resolve()
    begun.restart()
    assert begun.drain() == [0, 1]
    begun.log = tmp_path / "other.log"
    begun.log.write_bytes(json_line(2))
    (tmp_path / "other.log.1").write_bytes(json_line(9))
    begun.restart()
    assert (begun.drain(), begun.gaps) == (upto(3), 0)


def test_lag_falls_as_it_catches_up(zeek, begun):
    backlog = tsv_lines(1, 15000)
    zeek.write(backlog)
    first = begun.step()
    assert (len(first.rows) < 5000, begun.follower.state) == (True, State.CATCHING_UP)
    assert begun.follower.lag == len(HEADER + tsv_line(0) + backlog) - begun.follower.position.offset > 0
    begun.restart()
    assert (begun.drain(), begun.follower.lag) == (upto(15000), 0)


def test_a_log_that_zeek_compresses_as_it_writes(tmp_path, watch):
    watcher = watch(tmp_path / "conn.log.gz")
    with gzip.open(tmp_path / "conn.log.gz", "wb") as file:
        for number in range(3):
            file.write(json_line(number))
            file.flush()
            assert watcher.drain() == upto(number + 1)
            watcher.restart()
