import tracemalloc

import numpy as np
import pytest

from chameleon_sensor.checks.traffic import TrafficWatch
from chameleon_sensor.read.block import ROW, Proto
from chameleon_sensor.records.address import pack

WHOLE = "ShADadFf"


def traffic(history, count=200, *, sources=("192.168.1.10", 5), peers=("203.0.113.1", 200), at=1e9):
    """TCP connections from and to runs of addresses, each given by its first and its length."""
    rows = np.zeros(count, ROW)
    rows["ts"], rows["proto"], rows["resp_p"], rows["history"] = at, Proto.TCP, 443, history
    rows["orig_lo"] = pack(sources[0])[1] + np.arange(count) % sources[1]
    rows["resp_lo"] = pack(peers[0])[1] + np.arange(count) % peers[1]
    rows["resp_pkts"] = not history.isupper()
    return rows


def faults(*blocks):
    watch = TrafficWatch()
    for block in blocks:
        watch.observe(block)
    return [finding.name for finding in watch.findings() if not finding.ok]


ROUTER = ("198.51.100.7", 1)
SCAN = {"count": 4000, "peers": ("1.0.0.1", 4000)}


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([traffic(WHOLE, 0)], []),
        ([traffic(WHOLE)], []),
        (
            [traffic(WHOLE), traffic("S", **SCAN), traffic("Sr", **SCAN), traffic("A", **SCAN), traffic("^h", **SCAN)],
            [],
        ),
        ([traffic("SADF")], ["one_way"]),
        ([traffic("^hadf")], ["one_way"]),
        ([traffic("^hCadCf")], ["checksums"]),
        ([traffic(WHOLE), traffic("C", 4000, sources=("192.168.1.10", 1), peers=("1.2.3.4", 1))], []),
        ([traffic("ScADF"), *(traffic(WHOLE, peers=(f"8.{n}.0.1", 200)) for n in range(12))], []),
        ([traffic(WHOLE, sources=ROUTER)], ["nat"]),
        ([traffic(WHOLE, sources=ROUTER), traffic(WHOLE, sources=("5.0.0.1", 200), peers=ROUTER)], ["nat"]),
        ([traffic(WHOLE), traffic(WHOLE, sources=ROUTER, at=1e9 + 2e5)], ["nat"]),
        ([traffic(WHOLE, sources=ROUTER, peers=("203.0.113.1", 3))], []),
        ([np.insert(traffic(WHOLE, sources=("192.168.1.9", 1), **SCAN), 77, traffic(WHOLE, 1))], []),
    ],
    ids=[
        "nothing",
        "healthy",
        "scans are no capture fault",
        "outbound only",
        "inbound only",
        "offloading",
        "one pair with bad checksums",
        "offloading that was fixed",
        "one address",
        "one address with visitors",
        "moved behind a router",
        "one small device",
        "a quiet device beside a busy one",
    ],
)
def test_faults(blocks, expected):
    assert faults(*blocks) == expected


def test_spoofed_addresses_do_not_grow_it():
    watch = TrafficWatch()
    blocks = (traffic(WHOLE, 1000, sources=(f"10.{n}.0.0", 1000), peers=(f"9.{n}.0.0", 1000)) for n in range(200))
    tracemalloc.start()
    for block in blocks:
        watch.observe(block)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 600_000
