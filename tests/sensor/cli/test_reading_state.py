"""status, incidents, explain and devices, on the state of a daemon that has stopped."""

import msgspec
import pytest

from chameleon_sensor.records.incident import Behaviour
from chameleon_sensor.records.rule import Policy, Scope
from tests.support.commands import Owner
from tests.support.records import CLOCK, HOSTILE, fill_state, make_device, make_incident

MAC = "02:42:ac:11:00:02"
SCAN = make_incident(0, mac=MAC, name="ipcam")
FLOOD = make_incident(1, at=CLOCK - 9000, device="192.168.1.9", role="target", kind="flood", severity="medium")
ODDITY = make_incident(2, at=CLOCK - 9e5, device="192.168.1.100", kind="anomaly", severity="low", status="closed")
DEVICES = [
    make_device("192.168.1.100", name="plug"),
    make_device("192.168.1.20", name="plug"),
    make_device("192.168.1.5", last_seen=CLOCK - 2e5),
    make_device("192.168.1.9"),
    make_device("192.168.1.77", mac=MAC, name="ipcam"),  # it has moved since the scan
    make_device("192.168.1.23", mac="02:42:ac:11:00:99"),  # and this one has its old address
]


@pytest.fixture
def owner(tmp_path):
    configured = Policy(scopes=(Scope(match="192.168.1.9", name="NAS"),))
    return Owner(fill_state(tmp_path, [ODDITY, SCAN, FLOOD], DEVICES, configured=configured))


def test_status_leads_with_the_answer_and_fits_a_screen(owner):
    lines = owner("status").stdout.splitlines()
    assert lines[0] == "1 device may be compromised, 1 under attack"
    assert len(lines) <= 24
    assert SCAN.id[:8] in lines[-1]
    (status,) = owner.json("status")
    assert status["open_incidents"] == {"high": 1, "medium": 1, "low": 0}
    assert [problem["name"] for problem in status["problems"]] == ["sensor"]


def test_a_stopped_sensor_is_never_called_quiet(tmp_path):
    assert Owner(fill_state(tmp_path))("status").stdout.startswith("The sensor needs attention")


def test_an_alert_that_fell_quiet_waits_a_week_for_its_verdict(tmp_path):
    recent, old = (make_incident(n, at=CLOCK - days * 86400, status="closed") for n, days in enumerate((2, 9)))
    owner = Owner(fill_state(tmp_path, [recent, old], [make_device()]))
    assert owner.json("status")[0]["alerts_to_review"] == 1
    assert owner.json("devices")[0]["state"] == "review"
    owner("resolve", recent.id)
    assert owner.json("status")[0]["alerts_to_review"] == 0
    assert owner.json("devices")[0]["state"] == "quiet"


@pytest.mark.parametrize("words", ["status", "incidents", "devices", "allow list", "explain 9e", "dismiss 9e"])
def test_a_mistyped_folder_is_refused(tmp_path, words):
    assert "does not exist" in Owner(tmp_path / "typo").refused(*words.split())
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [SCAN, FLOOD, ODDITY]),
        (["--open"], [SCAN, FLOOD]),
        (["--status", "closed"], [ODDITY]),
        (["--severity", "medium"], [SCAN, FLOOD]),
        (["--kind", "flood"], [FLOOD]),
        (["--role", "suspect"], [SCAN, ODDITY]),
        (["--device", "nas"], [FLOOD]),
        (["--device", "IPCAM"], [SCAN]),
        (["--device", "02-42-AC-11-00-02"], [SCAN]),
        (["--device", "192.168.1.0/27"], [SCAN, FLOOD]),
        (["--device", "10.0.0.0/8"], []),
        (["--since", "2027-01-02T09:00:00Z"], [SCAN]),
        (["--limit", "2"], [SCAN, FLOOD]),
    ],
)
def test_filters(owner, options, expected):
    assert [one["id"] for one in owner.json("incidents", *options)] == [one.id for one in expected]
    assert [line[:8] for line in owner("incidents", *options).stdout.splitlines()[1:]] == [
        one.id[:8] for one in expected
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("incidents --since yesterweek", "is no time"),
        ("incidents --device toaster", "no address, MAC or name"),
        ("incidents --device plug", "several devices"),
        ("explain ffff", "no incident"),
        ("explain \udcff", "no incident"),
        ("devices show 10.0.0.1", "knows no device"),
    ],
)
def test_refusals(owner, words, cause):
    assert cause in owner.refused(*words.split())


def test_a_long_table_says_what_it_leaves_out_and_json_leaves_out_nothing(tmp_path):
    owner = Owner(fill_state(tmp_path, map(make_incident, range(60))))
    assert "newest 50 of 60" in owner("incidents").stderr
    assert len(owner("incidents", "--limit", 0).stdout.splitlines()) == 61
    assert len(owner.json("incidents")) == 60


def test_devices_in_trouble_come_first_and_follow_their_mac(owner):
    assert [(one["address"], one["state"]) for one in owner.json("devices")] == [
        ("192.168.1.77", "suspect"),
        ("192.168.1.9", "target"),
        ("192.168.1.20", "quiet"),
        ("192.168.1.23", "quiet"),
        ("192.168.1.100", "quiet"),
        ("192.168.1.5", "away"),
    ]


def test_a_name_shows_everywhere_at_once_and_can_be_taken_back(owner):
    assert owner.json("devices", "name", "192.168.1.77", "Porch  camera") == [{"device": MAC, "name": "Porch camera"}]
    for words in ("status", "incidents", "devices", "explain 9e", f"devices show {MAC}"):
        assert "Porch camera" in owner(*words.split()).stdout
    assert owner.json("incidents")[0] == msgspec.json.decode(msgspec.json.encode(SCAN)) | {"name": "Porch camera"}
    owner("devices", "name", "porch camera", "")
    assert owner.json("devices")[0]["name"] == "ipcam"


def test_a_device_cannot_take_a_name_that_the_owner_gave(owner):
    owner("devices", "name", "192.168.1.5", "ipcam")
    assert owner.json("devices", "show", "ipcam")[0]["address"] == "192.168.1.5"


def test_explain_answers_each_question(owner):
    shown = owner("explain", "9E3").stdout
    for part in (
        SCAN.summary,
        "api0.vendor.example",
        SCAN.connections[-1],
        "zgrep",
        f"dismiss {SCAN.id[:8]} --state {owner.state}",
    ):
        assert part in shown
    assert "victim" in owner.json("explain", FLOOD.id)[0]["next_steps"][0]


@pytest.mark.parametrize("flag", [[], ["--json"]])
def test_no_name_can_steer_the_terminal(tmp_path, flag):
    behaviours = [Behaviour("command-and-control", "tcp", 443, "203.0.113.9", f"{HOSTILE}.example", 9)]
    incident = make_incident(name=HOSTILE, summary=HOSTILE, behaviours=behaviours)
    owner = Owner(
        fill_state(tmp_path, [incident], [make_device(name=HOSTILE)], last_rejection=HOSTILE, rejected_lines=1)
    )
    for words in ("status", "incidents", "devices", "devices show 192.168.1.23", "explain 9e", "dismiss 9e", "allow"):
        shown = owner(*words.split(), *flag).stdout
        assert shown.replace("\n", "").isprintable(), words
        assert "\n=1+1" not in shown
    assert owner.json("incidents")[0]["name"] == HOSTILE
    assert r"\x1b[2J" in owner("explain", "9e").stdout
