"""Incidents, devices and state folders for the tests and benchmarks of what the owner reads."""

from contextlib import closing

from msgspec.structs import replace

from chameleon_sensor.records.device import Device, Habit
from chameleon_sensor.records.incident import Behaviour, Cited, Evidence, Incident, Reason, iso_time
from chameleon_sensor.store.status import Status
from chameleon_sensor.store.writer import Checkpoint, Writer

CLOCK = 1_798_884_000.0  # 2027-01-02 10:00 UTC
HOSTILE = "<img src=x onerror=alert(1)>\"'`$(touch x)`\x1b[2J\x9b31m\u202e\r\n=1+1"


def make_incident(number=0, *, at=CLOCK - 3600, behaviours=None, **changes):
    cited = [Cited(f"C{number:08d}x{n:08d}", at + n, f"203.0.113.{n}", "tcp", 23, False, 60) for n in range(20)]
    evidence = Evidence(
        first_seen=iso_time(at),
        connections=430,
        unanswered=417,
        peers=412,
        ports=1,
        sent_bytes=25_800,
        score=9.5,
        known_seconds=3 * 86400,
        usual_per_hour=12.5,
        behaviours=behaviours or [Behaviour("scan", "tcp", 23, None, None, 430)],
        cited=cited,
        features=[Reason("silent_peers", "new peers on this port that did not answer, in a minute", 16, 0)] * 3,
        timeline=[(7 * step + number) % 30 for step in range(27)],
        timeline_step=60,
    )
    incident = Incident(
        id=f"{(number + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}",
        device="192.168.1.23",
        role="suspect",
        kind="scan",
        severity="high",
        status="open",
        revision=3,
        detected_at=iso_time(at + 10),
        last_seen=iso_time(at + 1620),
        summary="Tried 412 hosts on tcp/23 in 27 minutes; 97% did not answer. It had never used this port.",
        connections=[one.uid for one in cited],
        evidence=evidence,
        model="2027.01.02-1",
    )
    return replace(incident, **changes)


def make_device(address="192.168.1.23", *, mac=None, **changes):
    habits = [Habit(f"198.51.100.{n}", f"api{n}.vendor.example", "tcp", 443, 900 - n) for n in range(5)]
    activity = [10 + 5 * hour % 7 for hour in range(24)]
    return replace(
        Device(mac or address, address, mac, None, CLOCK - 3 * 86400, CLOCK, 4500, habits, activity), **changes
    )


def fill_state(state, incidents=(), devices=(), **status):
    """Leave a state folder as a daemon that has stopped would."""
    usual = {"started_at": CLOCK - 86400, "written_at": CLOCK, "clock": CLOCK, "devices": len(devices)}
    usual |= {"log": "/opt/zeek/logs/current/conn.log", "model": "2027.01.02-1"}
    with closing(Writer(state)) as writer:
        writer.save(incidents, checkpoint=Checkpoint(None, b"", True, list(devices), Status(**usual | status), 90))
    return state
