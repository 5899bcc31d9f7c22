import gzip
import os
import threading

import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Mark
from chameleon_trainer.feed import arrivals
from chameleon_trainer.feed.contents import read_file
from tests.support.feed import PCAP_HEADER, calls


def test_a_file_is_taken_once_by_its_content(feed):
    content = feed.put("benign/a.log", calls(30)).read_bytes()
    assert feed.take().taken == {"benign/a.log": "30 connections"}
    feed.put("benign/copy.log", content)
    assert (feed.take().taken, feed.catalogue.version) == ({}, 1)
    (feed.folder / "benign/a.log").unlink()
    (feed.folder / "benign/copy.log").unlink()
    assert (feed.take().taken, feed.catalogue.rows()) == ({}, 30)


def test_a_file_that_is_open_for_writing_waits(feed):
    with feed.put("benign/a.log", calls(30)).open("ab"):
        assert feed.take().waiting == {"benign/a.log": "it is still being written"}
    assert list(feed.take().taken) == ["benign/a.log"]


def test_a_file_that_grows_between_openings_waits(feed, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 1)
    path = feed.put("benign/a.log", calls(30))
    path.touch()
    writer = threading.Timer(0.2, lambda: path.write_bytes(path.read_bytes() + b"\n"))
    writer.start()
    assert list(feed.take().waiting) == ["benign/a.log"]
    writer.join()


def test_downloads_hidden_files_pipes_and_circles_are_left_alone(feed):
    feed.put("benign/a.log.part", calls(30))
    feed.put("benign/.a.log.Xy12Zq", calls(31))
    os.mkfifo(feed.folder / "benign/pipe")
    (feed.folder / "benign/circle").symlink_to(feed.folder)
    (feed.folder / "benign/dangling").symlink_to("nowhere")
    summary = feed.take()
    assert (summary.taken, summary.set_aside, list(summary.waiting)) == ({}, {}, ["benign/a.log.part"])


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("benign/empty.log", b"", "holds no connections"),
        ("benign/notes.txt", b"Taken on Monday\n", "no readable conn.log row"),
        ("benign/all.zip", b"PK\x03\x04" + bytes(50), "unpack it"),
        ("benign/dns.log", b"#separator \\x09\n#path\tdns\n#fields\tts\tquery\n1\tx\n", "dns.log"),
        ("unlabeled/a.log", calls(5), "not in benign/, malicious/ or unlabelled/"),
        (os.fsdecode(b"benign/caf\xe9.log"), b"x\n", "no readable conn.log row"),
    ],
    ids=lambda value: ascii(value) if isinstance(value, str) else "",
)
def test_a_useless_file_is_set_aside_and_the_rest_are_taken(feed, name, content, reason):
    feed.put(name, content)
    feed.put("benign/good.log", calls(30))
    assert list(feed.take().taken) == ["benign/good.log"]
    (why,) = feed.take().set_aside.values()
    assert reason in why


def test_without_zeek_logs_work_and_pcaps_wait(feed):
    feed.put("benign/a.log.gz", calls(30))
    feed.put("benign/b", PCAP_HEADER)
    feed.put("benign/c.pcap.gz", gzip.compress(PCAP_HEADER))
    summary = feed.take()
    assert list(summary.taken) == ["benign/a.log.gz"]
    assert ["zeek.org" in why for why in summary.waiting.values()] == [True, True]


def test_moving_a_file_corrects_or_retracts_its_label(feed):
    content = feed.put("benign/a.log", calls(30)).read_bytes()
    feed.take()
    feed.move("benign/a.log", "malicious/a.log")
    assert feed.take().moved == {"malicious/a.log": "now in malicious/"}
    assert [stream.folder for stream in feed.streams().values()] == ["malicious"]
    feed.put("benign/again.log", content)
    assert "counts as unlabelled" in feed.take().moved["benign/again.log"]
    feed.move("malicious/a.log", "retracted/a.log")
    feed.take()
    assert (feed.streams(), feed.catalogue.version) == ({}, 4)


def test_a_lone_host_on_a_public_address_is_the_device(feed):
    feed.put("malicious/a.log", calls(30, device="198.51.100.7"))
    assert "counts as the device" in feed.take().taken["malicious/a.log"]
    rows = feed.streams()["malicious/a.log"].rows
    assert (set(rows["local_orig"]), set(rows["local_resp"])) == ({Mark.LOCAL}, {Mark.REMOTE})


def test_a_huge_or_damaged_log_yields_what_it_can(feed, tmp_path):
    path = feed.put("benign/a.log", calls(30))
    found = read_file(path, None, tmp_path, limit=20)
    assert (len(found.rows), found.note) == (20, "only the first 20 connections are kept")
    feed.put("benign/a.log", path.read_bytes() + b"garbage\n")
    assert "30 connections; 1 bad line" in feed.take().taken["benign/a.log"]


def test_an_unknown_format_or_a_missing_feed_is_refused(feed):
    feed.folder.rmdir()
    with pytest.raises(UserError, match="no readable folder"):
        feed.take()
    (feed.dataset_folder / "catalogue.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match="has format 2"):
        feed.take()
