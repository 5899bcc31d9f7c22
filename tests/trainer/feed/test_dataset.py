import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Label
from chameleon_trainer.feed.catalogue import Catalogue, Item
from tests.support.feed import calls


def hours(feed, site, numbers, **kind):
    for number in numbers:
        feed.put(f"{site}/{99 - number}.log", calls(60, 3600 * number, **kind))


def test_a_site_is_one_stream_in_time_order_and_sites_share_nothing(feed):
    hours(feed, "benign/home", [2, 3])
    feed.take()
    hours(feed, "benign/home/older", [0, 1])
    hours(feed, "benign/shop", [1], port=80)
    feed.put("benign/loose.log", calls(5, port=81))
    feed.take()
    streams = feed.streams()
    assert {site: len(it.rows) for site, it in streams.items()} == {
        "benign/home": 240,
        "benign/shop": 60,
        "benign/loose.log": 5,
    }
    assert streams["benign/home"].rows.tolist() == calls(240).tolist()


def test_held_out_captures_stay_so_and_stay_whole(feed):
    for number in range(7):
        hours(feed, "benign/home", [number])
        feed.take()
    assert feed.held_out() == ["benign/home/94.log", "benign/home/98.log"]
    (stream,) = feed.streams().values()
    assert np.array_equal(stream.held_out, np.isin(np.arange(420) // 60, [1, 5]))
    assert np.array_equal(stream.trainable, ~stream.held_out)


def test_each_batch_of_attacks_has_one_to_judge_on(feed):
    for port in (23, 24):
        hours(feed, f"malicious/{port}", [0, 1], port=port)
        feed.take()
    assert feed.held_out() == ["malicious/23/98.log", "malicious/24/98.log"]


def test_the_same_traffic_in_another_file_is_never_on_both_sides(feed):
    first = feed.put("benign/a.log", calls(60))
    feed.put("benign/b.log.gz", gzip.compress(first.read_bytes()))
    feed.take()
    assert feed.held_out() == []
    hours(feed, "malicious/x", [1, 2])
    feed.take()
    feed.put("malicious/whole.log", calls(180, 3600))
    feed.take()
    assert feed.streams()["malicious/whole.log"].trainable.tolist() == [True] * 60 + [False] * 60 + [True] * 60


def test_repeated_rows_count_once_with_the_newest_verdict(feed):
    for name, rows in [
        ("a", calls(40, label=Label.MALICIOUS)),
        ("a", calls(20, label=Label.BENIGN)),
        ("b", calls(60)),
    ]:
        feed.put(f"unlabelled/camera/{name}.log", rows)
        feed.take()
    (stream,) = feed.streams().values()
    assert stream.rows["label"].tolist() == [Label.BENIGN] * 20 + [Label.MALICIOUS] * 20 + [Label.NONE] * 20


def item(rows, taken, family):
    return Item(
        path=f"malicious/{taken}", folder="malicious", site=f"malicious/{taken}", rows=rows, taken=taken, family=family
    )


def test_a_flood_of_one_family_costs_only_that_family():
    items = [item(900, 0, "tcp/6667"), *(item(5000, taken, "tcp/23") for taken in range(1, 50)), item(90_000, 50, None)]
    Catalogue(items={it.path: it for it in items}).bound(30_000)
    assert items[0].rows == 900 and items[1].rows == 0 and items[49].rows == 5000
    assert 10_000 < items[50].rows < 20_000


@given(st.lists(st.tuples(st.integers(1, 50_000), st.sampled_from(["a", "b", "c", "", None])), max_size=30))
def test_the_bound_holds_and_leaves_every_family_something(captures):
    items = [item(rows, taken, family) for taken, (rows, family) in enumerate(captures)]
    Catalogue(items={it.path: it for it in items}).bound(20_000)
    assert sum(it.rows for it in items) <= 20_000
    assert {it.family for it in items if it.rows} == {family for _, family in captures}


def test_dropped_rows_leave_the_disk_and_are_not_taken_again(feed):
    for number in range(3):
        feed.put(f"benign/home/{number}.log", calls(2000, 10**6 * number))
    feed.take()
    feed.catalogue.bound(2000)
    feed.dataset.storage.tidy(feed.catalogue.items)
    files = list(feed.dataset_folder.glob("rows/*"))
    assert (len(files), len(feed.streams()["benign/home"].rows)) == (2, feed.catalogue.rows())
    assert feed.catalogue.rows() <= 2000
    files[0].write_bytes(b"")
    with pytest.raises(UserError, match="missing or damaged"):
        feed.streams()
