import pytest
from msgspec.structs import replace

from chameleon_sensor.records.incident import Behaviour
from chameleon_sensor.verdicts.dismissal import dismissal_rules
from tests.support.records import make_incident

CALL = "command-and-control"
OUTSIDE = [f"203.0.113.{n}" for n in range(1, 7)]
INSIDE = [f"192.168.1.{n}" for n in range(1, 7)]

# What an incident lists, as kind, protocol, port, peer and connections; and the rules, as the first four.
CASES = {
    "a scan takes in its first probes": (
        [("scan", "tcp", 23, None, 90), (CALL, "tcp", 23, OUTSIDE[0], 1)],
        [("scan", "tcp", 23, None)],
    ),
    "a stray probe widens nothing": (
        [("scan", "tcp", 25, None, 90), ("scan", "tcp", None, None, 1)],
        [("scan", "tcp", 25, None)],
    ),
    "a channel beside a scan keeps its own rule": (
        [("scan", "tcp", 23, None, 90), (CALL, "tcp", 23, OUTSIDE[0], 9)],
        [("scan", "tcp", 23, None), (CALL, "tcp", 23, OUTSIDE[0])],
    ),
    "a scan of the LAN excuses none of the internet": (
        [("scan", "tcp", 80, None, 90), (CALL, "tcp", 80, INSIDE[0], 1)],
        [("scan", "tcp", 80, "192.168.0.0/16")],
    ),
    "port scans of several neighbours": (
        [("scan", "tcp", None, peer, 50) for peer in INSIDE],
        [("scan", "tcp", None, "192.168.0.0/16")],
    ),
    "port scans of outside hosts stay apart": (
        [("scan", "tcp", None, peer, 50) for peer in OUTSIDE],
        [("scan", "tcp", None, peer) for peer in OUTSIDE],
    ),
    "a pool of servers": ([(CALL, "udp", 3478, peer, 5) for peer in OUTSIDE], [(CALL, "udp", 3478, None)]),
    "web servers stay apart": (
        [(CALL, "tcp", 443, peer, 5) for peer in OUTSIDE],
        [(CALL, "tcp", 443, peer) for peer in OUTSIDE],
    ),
    "peer-to-peer": (
        [(CALL, "udp", 40000 + n, peer, 2) for n, peer in enumerate(OUTSIDE)],
        [(CALL, "udp", None, None)],
    ),
}


@pytest.mark.parametrize(("listed", "expected"), CASES.values(), ids=CASES)
def test_how_wide_a_dismissal_is(listed, expected):
    incident = make_incident(behaviours=[Behaviour(*one[:4], None, one[4]) for one in listed])
    cited = [replace(one, peer=listed[-1][3] or OUTSIDE[0]) for one in incident.evidence.cited]
    rules = dismissal_rules(replace(incident, evidence=replace(incident.evidence, cited=cited)), "", None)
    assert [(rule.kind, rule.proto, rule.port, rule.peer) for rule in rules] == expected
    assert {(rule.device, rule.role) for rule in rules} == {(incident.device, "suspect")}
