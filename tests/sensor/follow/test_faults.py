"""Random appends, rotations and kills. Set FOLLOW_ROUNDS for a longer run."""

import os
import random
import threading

import pytest

from tests.support.conn_lines import HEADER, json_line, tsv_line
from tests.support.fake_zeek import FakeZeek

ROUNDS = int(os.environ.get("FOLLOW_ROUNDS", 40))


def started(folder, watch, seed, count):
    line, header = (json_line, b"") if seed % 3 == 0 else (tsv_line, HEADER)
    zeek = FakeZeek(folder, header=header, seed=seed)
    zeek.write(line(0))
    watcher = watch(zeek.log)
    watcher.drain()
    return zeek, watcher, [line(number) for number in range(1, count)]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_nothing_is_lost_or_repeated(tmp_path, watch, seed):
    zeek, watcher, lines = started(tmp_path, watch, seed, 200)
    chance = random.Random(seed)
    attention = chance.choice([0.03, 0.3, 1])
    checkpoint = watcher.save()
    for _ in zeek.play(lines, chance=chance.choice([0.2, 0.9])):
        for _ in range(chance.choice([1, 2, 8]) * (chance.random() < attention)):
            watcher.step()
        if chance.random() < 0.1:
            checkpoint = watcher.save()
        if chance.random() < 0.1:
            watcher.restart(checkpoint)
    zeek.crash()
    assert watcher.drain() == list(range(200))
    assert (watcher.report.rejected, watcher.gaps) == (0, 0), watcher.said


@pytest.mark.parametrize("seed", range(ROUNDS // 8))
def test_with_a_writer_that_does_not_wait_its_turn(tmp_path, watch, seed):
    zeek, watcher, lines = started(tmp_path, watch, seed, 300)
    writer = threading.Thread(target=lambda: list(zeek.play(lines, chance=0.9)))
    writer.start()
    while writer.is_alive():
        watcher.step()
    zeek.crash()
    assert watcher.drain() == list(range(300))
    assert (watcher.report.rejected, watcher.gaps) == (0, 0), watcher.said
