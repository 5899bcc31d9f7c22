"""A plausible incident, for tests of what stores and carries incidents."""

from msgspec.structs import replace

from chameleon_sensor.records.incident import Behaviour, Cited, Evidence, Incident, Reason, iso_time

START = 1_800_000_000


def incident(number=1, **changes):
    """Higher numbers are later."""
    at = START + 60 * number
    cited = [Cited(f"C{number:08d}x{n:08d}", at + n, f"203.0.113.{n}", "tcp", 23, False, 0) for n in range(20)]
    evidence = Evidence(
        first_seen=iso_time(at - 30),
        connections=412,
        unanswered=400,
        peers=412,
        ports=1,
        sent_bytes=0,
        score=3.5,
        known_seconds=86400,
        usual_per_hour=12,
        behaviours=[Behaviour("scan", "tcp", 23, None, None, 412)],
        cited=cited,
        features=[Reason("new_peers", "new peers that did not answer in the last minute", 40, 0)] * 3,
        timeline=[13] * 32,
        timeline_step=60,
    )
    sample = Incident(
        id=f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}",
        device=f"192.168.{number % 2000 // 250}.{number % 250 + 1}",
        role="suspect",
        kind="scan",
        severity="medium",
        status="open",
        revision=5,
        detected_at=iso_time(at),
        last_seen=iso_time(at + 20),
        summary="Tried 412 hosts on tcp/23 in 27 minutes; 97% did not answer.",
        connections=[one.uid for one in cited],
        evidence=evidence,
        model="test",
    )
    return replace(sample, **changes)
