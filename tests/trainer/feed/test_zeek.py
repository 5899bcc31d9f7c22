import gzip
import hashlib
import shutil
import struct
import subprocess
import sys

import pytest

from chameleon_sensor.read.logs import read_all
from chameleon_trainer.feed.packets import whole_length
from chameleon_trainer.feed.zeek import find_zeek
from tests.support.daemon import until
from tests.support.feed import PCAP_HEADER

needs_zeek = pytest.mark.skipif(not shutil.which("zeek"), reason="needs Zeek on the PATH")


def stand_in(folder, body, **limits):
    program = folder / "zeek"
    program.write_text(f"#!{sys.executable}\nimport hashlib, pathlib, shutil, sys, time\n{body}\n")
    program.chmod(0o755)
    return find_zeek(program, **limits)


@pytest.fixture
def pcaps(shared):
    return shared / "data" / "pcaps"


@pytest.fixture
def zeek(tmp_path, pcaps):
    """The real one if there is one, or else a replay of what it once made of these files."""
    if shutil.which("zeek"):
        return find_zeek()
    logs = {
        hashlib.sha256(it.read_bytes()).hexdigest(): str(it.with_suffix(".conn.log")) for it in pcaps.glob("*.pcap*")
    }
    replay = f"""
log = {logs}.get(hashlib.sha256(pathlib.Path(sys.argv[4]).read_bytes()).hexdigest()) or sys.exit("unknown")
shutil.copy(log, "conn.log")
sys.exit("truncated dump file" if "cut-off" in log else 0)"""
    return stand_in(tmp_path, replay)


def syns(count):
    """A capture of unanswered SYNs from 192.168.1.9 to a documentation address."""
    records = []
    for number in range(count):
        ip = struct.pack(">BBHIBBH4B4B", 0x45, 0, 40, 0, 64, 6, 0, 192, 168, 1, 9, 203, 0, 113, 5)
        frame = bytes(12) + b"\x08\x00" + ip + struct.pack(">HHIIBBHI", 40000 + number, 23, 1, 0, 0x50, 2, 512, 0)
        records.append(struct.pack("<4I", 1_800_000_000 + number, 0, len(frame), len(frame)) + frame)
    return PCAP_HEADER + b"".join(records)


def test_pcaps_become_the_rows_that_zeek_gives(feed, zeek, pcaps):
    feed.put("benign/hue", gzip.compress((pcaps / "hue-bridge.pcap").read_bytes()))
    feed.put("benign/edimax", (pcaps / "edimax-plug.pcapng").read_bytes())
    feed.put("benign/cut", (pcaps / "cut-off.pcap").read_bytes())
    feed.take()
    taken = feed.take(zeek).taken
    for site, recorded in {"benign/hue": "hue-bridge", "benign/edimax": "edimax-plug"}.items():
        expected = read_all([pcaps / f"{recorded}.conn.log"]).rows
        assert sorted(feed.streams()[site].rows[["ts", "resp_p"]].tolist()) == sorted(
            expected[["ts", "resp_p"]].tolist()
        )
    assert taken["benign/cut"].startswith(f"{22 if shutil.which('zeek') else 11} connections; cut off")


@needs_zeek
def test_real_zeek_with_intel_a_torn_capture_and_an_empty_one(feed, tmp_path):
    (tmp_path / "intel.zeek").write_text("""
@load base/frameworks/intel
event zeek_init() { Intel::insert([$indicator="203.0.113.5", $indicator_type=Intel::ADDR, $meta=[$source="test"]]); }
event new_connection(c: connection) {
    if ( c$id$orig_p == 40003/tcp ) Intel::seen([$host=c$id$resp_h, $conn=c, $where=Intel::IN_ANYWHERE]);
}""")
    feed.put("unlabelled/torn.pcap", syns(10)[:-9])
    feed.put("unlabelled/empty.pcap", syns(0))
    summary = feed.take(find_zeek(scripts=[str(tmp_path / "intel.zeek")]))
    assert "no connections" in summary.set_aside["unlabelled/empty.pcap"]
    stream = feed.streams()["unlabelled/torn.pcap"]
    assert (len(stream.rows), stream.rows["orig_p"][stream.hits].tolist()) == (9, [40003])


@pytest.mark.parametrize(
    ("body", "limits", "reason"),
    [
        ("time.sleep(60)", {"seconds": 0.3}, "took over 0.3 seconds"),
        ("time.sleep(0.2); bytearray(500 << 20)", {"megabytes": 100}, "MemoryError"),
        ("import os; os.abort()", {}, "Zeek crashed"),
    ],
)
def test_a_zeek_past_its_limits_costs_only_that_file(feed, tmp_path, body, limits, reason):
    feed.put("benign/a.pcap", syns(3))
    zeek = stand_in(tmp_path, f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n{body}", **limits)
    for _ in range(2):
        assert reason in feed.take(zeek).set_aside["benign/a.pcap"]
    assert not (tmp_path / "runs").exists() or (tmp_path / "runs").read_text() == "x"
    assert "no connections" in feed.take(stand_in(tmp_path, "")).set_aside["benign/a.pcap"]


def test_captures_go_through_zeek_several_at_once(feed, tmp_path):
    meet = f"""
room = pathlib.Path({str(tmp_path)!r})
(room / (pathlib.Path(sys.argv[4]).name + ".here")).touch()
while len(list(room.glob("*.here"))) < 2: time.sleep(0.01)
sys.exit("met")"""
    feed.put("benign/a", syns(1))
    feed.put("benign/b", syns(2))
    reasons = feed.take(stand_in(tmp_path, meet, seconds=30)).set_aside.values()
    assert list(reasons) == ["Zeek could not read it: met"] * 2


def test_a_round_that_is_stopped_ends_its_zeek_and_blames_no_file(feed, tmp_path):
    feed.put("benign/a.pcap", syns(3))
    zeek = stand_in(tmp_path, f"open({str(tmp_path / 'started')!r}, 'w'); time.sleep(600)")
    folders = "--feed", feed.folder, "--work", tmp_path / "work", "--repository", tmp_path / "public"
    with subprocess.Popen(["chameleon-trainer", "adapt", *folders, "--zeek", zeek.program]) as process:
        until((tmp_path / "started").exists)
        process.terminate()
        assert process.wait(30) == 1
    assert "chameleon_round_failed 1" in (tmp_path / "work/chameleon-trainer.prom").read_text()
    assert not (tmp_path / "work/dataset/catalogue.json").exists()


def test_the_last_whole_record_is_found_in_both_formats(tmp_path):
    def block(kind, body):
        return struct.pack(">4sI", kind, len(body) + 12) + body + struct.pack(">I", len(body) + 12)

    section = block(b"\n\r\r\n", bytes.fromhex("1a2b3c4d") + bytes(12))
    for head, record in [(PCAP_HEADER, syns(1)[24:]), (section, block(b"\0\0\0\6", bytes(40)))]:
        for torn in range(len(record)):
            (tmp_path / "capture").write_bytes(head + record + record[:torn])
            assert whole_length(tmp_path / "capture") == len(head + record)
