"""dismiss, resolve and allow, with the daemon down."""

import time

import pytest
from click.testing import CliRunner

from chameleon_sensor.cli.main import main
from chameleon_sensor.config.rules import clean_rule
from chameleon_sensor.records.incident import Behaviour
from chameleon_sensor.records.rule import Policy, Rule
from tests.support.commands import Owner
from tests.support.records import fill_state, make_device, make_incident

MAC = "02:42:ac:11:00:02"
BEHAVIOURS = [
    Behaviour("scan", "tcp", 23, None, None, 400),
    Behaviour("exfiltration", "tcp", 443, "203.0.113.9", "backup.example", 3),
    Behaviour("command-and-control", "udp", 53, "203.0.113.7", "*.com", 3),
]
INCIDENT = make_incident(mac=MAC, behaviours=BEHAVIOURS)
CONFIGURED = clean_rule(Rule(port=123))


@pytest.fixture
def owner(tmp_path):
    status = {"configured": Policy(rules=(CONFIGURED,)), "hidden": {CONFIGURED.id: 7}, "config": "/etc/my.toml"}
    return Owner(fill_state(tmp_path, [INCIDENT], [make_device(mac=MAC, name="ipcam")], **status))


def added(owner):
    """What each rule from a command matches."""
    fields = ("device", "peer", "name", "proto", "port", "kind", "role")
    rules = [rule for rule in owner.json("allow", "list") if rule["source"] == "command"]
    return [{field: rule[field] for field in fields if rule[field] is not None} for rule in rules]


def test_a_dismissal_covers_the_evidence_and_no_more(owner):
    owner("dismiss", "9e3", "--comment", "my scanner")
    own = {"device": MAC, "role": "suspect"}
    assert added(owner) == [
        own | {"kind": "scan", "proto": "tcp", "port": 23},
        own | {"kind": "exfiltration", "proto": "tcp", "port": 443, "peer": "203.0.113.9"},
        own | {"kind": "exfiltration", "proto": "tcp", "port": 443, "name": "backup.example"},
        own | {"kind": "command-and-control", "proto": "udp", "port": 53, "peer": "203.0.113.7"},
    ]
    assert owner.json("incidents")[0]["status"] == "closed"
    assert owner.json("explain", "9e3")[0]["verdict"].endswith(": my scanner")


def test_resolving_takes_a_dismissal_back(owner):
    owner("dismiss", "9e3")
    assert "alerts again" in owner("resolve", "9e3").stdout
    assert added(owner) == []


def test_one_wrong_id_changes_nothing(owner):
    owner.refused("dismiss", "9e3", "ffff")
    assert owner.json("incidents")[0]["status"] == "open"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("add --device ipcam --kind scan", {"device": MAC, "kind": "scan"}),
        ("--network 10.1.2.3/16", {"device": "10.1.0.0/16"}),
        ("add --peer 2001:DB8::1 --port 51820/UDP", {"peer": "2001:db8::1", "proto": "udp", "port": 51820}),
        ("add --name *.Example.com --port tcp/443", {"name": "example.com", "proto": "tcp", "port": 443}),
        ("add --port 0 --role target", {"port": 0, "role": "target"}),
    ],
)
def test_allow_adds_and_removes(owner, options, expected):
    (rule,) = owner.json("allow", *options.split())
    assert added(owner) == [expected]
    owner("allow", "remove", rule["id"][:6])
    assert added(owner) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("add", "would allow everything"),
        ("add --port http", "is no port"),
        ("add --port 70000", "is no port"),
        ("add --port udp/53 --proto tcp", "is no port of tcp"),
        ("add --peer example.com", "no address"),
        ("add --device ipcam --network 10.0.0.0/8", "give one"),
        ("add --port 1 --expires 2001-01-01", "not in the future"),
        ("add --port 1 --expires 30", "is no time"),
        ("add --port 1 --expires 01/02/2099", "is no time"),
        (f"remove {CONFIGURED.id}", "/etc/my.toml"),
        ("remove zzz", "no rule"),
    ],
)
def test_allow_refuses(owner, options, cause):
    assert cause in owner.refused("allow", *options.split())
    assert added(owner) == []


@pytest.mark.parametrize(("typed", "seconds"), [("90m", 5400), ("1.5h", 5400), ("7 days", 604800), ("2W", 1209600)])
def test_expiry(owner, typed, seconds):
    (rule,) = owner.json("allow", "add", "--port", 1, "--expires", typed)
    assert rule["expires"] == pytest.approx(time.time() + seconds, abs=60)


def test_the_list_has_the_files_rules_and_what_they_hid(owner):
    assert owner("allow").stdout.splitlines()[1].split() == [CONFIGURED.id, "config", "never", "7", "port", "123"]


def test_state_may_come_before_the_verb(owner):
    assert CliRunner().invoke(main, ["allow", "--state", str(owner.state), "add", "--port", "9"]).exit_code == 0
    assert added(owner) == [{"port": 9}]
