import json
import subprocess
import time

import pytest

from tests.zeek.packets import Capture, Host


def alert(name, **changes):
    incident = {"id": name, "device": "192.168.1.23", "role": "suspect", "kind": "scan", "severity": "medium"}
    incident |= {"summary": f"Summary {name}.", "connections": ["Cabc"], "evidence": {"hosts": [1, None]}, "mac": None}
    return json.dumps(incident | changes, ensure_ascii=False) + "\n"


class LiveZeek:
    """Zeek replaying a capture at its own pace, so that its clock runs as on a gateway."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "notices.jsonl"

    def append(self, text):
        with self.file.open("a", encoding="utf-8") as file:
            file.write(text)

    def notices(self):
        log = self.folder / "notice.log"
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def wait_for(self, name, each_time=lambda: None):
        deadline = time.monotonic() + 30
        while not any(notice["sub"].endswith(name) for notice in self.notices()):
            assert time.monotonic() < deadline, f"no notice for {name}"
            each_time()
            time.sleep(0.1)


@pytest.fixture
def start(zeek_command, tmp_path):
    capture, zeek, processes = Capture(), LiveZeek(tmp_path), []
    device, router = Host("02:00:00:00:00:0a", "192.168.1.10"), Host("02:00:00:00:00:01", "192.168.1.1")
    for tenth in range(900):
        capture.udp(tenth / 10, device, 40000, router, 7000)
    pcap = capture.write(tmp_path / "ticks.pcap")
    settings = f"""redef Chameleon::incident_file = "{zeek.file}"; redef exit_only_after_terminate = T;
        redef Threading::heartbeat_interval = 50msec;
        event zeek_init() {{ Log::set_buf(Notice::LOG, F); }}"""

    def run(earlier=""):
        if earlier:
            zeek.append(earlier)
        processes.append(subprocess.Popen(zeek_command(pcap, "--pseudo-realtime", "-e", settings), cwd=tmp_path))
        zeek.wait_for("ready", lambda: zeek.append(alert("ready")))
        return zeek

    yield run
    for process in processes:
        process.terminate()
        process.wait(timeout=30)


def test_alerts_become_notices_once_each_and_across_a_rotation(start):
    zeek = start()
    zeek.append(alert("a") + alert("a") + "no JSON\n" + alert("bad", device="porch") + alert("a", severity="high"))
    zeek.append(alert("b", role="target", kind="flood", device="fd00::1", connections=[], summary="Café\tcam"))
    zeek.wait_for(" b")
    zeek.file.rename(zeek.file.with_suffix(".1"))
    zeek.append(alert("c"))
    zeek.wait_for(" c")
    fields = ("note", "sub", "src", "dst", "uid", "msg")
    assert [tuple(map(notice.get, fields)) for notice in zeek.notices()[1:]] == [
        ("Chameleon::Suspect", "medium scan, incident a", "192.168.1.23", None, "Cabc", "Summary a."),
        ("Chameleon::Suspect", "high scan, incident a", "192.168.1.23", None, "Cabc", "Summary a."),
        ("Chameleon::Target", "medium flood, incident b", None, "fd00::1", None, "Café\tcam"),
        ("Chameleon::Suspect", "medium scan, incident c", "192.168.1.23", None, "Cabc", "Summary c."),
    ]


def test_a_restart_of_zeek_repeats_nothing(start):
    assert [notice["msg"] for notice in start(earlier=alert("old")).notices()] == ["Summary ready."]
