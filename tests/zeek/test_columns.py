"""One made-up network, through real Zeek. Each case is a connection to a port of its own."""

from itertools import pairwise

import pytest

from tests.zeek.packets import Capture, Host

ROUTER = Host("02:00:00:00:00:01", "192.168.1.1")
CAMERA = Host("02:00:00:00:00:0a", "192.168.1.10")
PLUG = Host("02:00:00:00:00:0b", "192.168.1.11")
LATE = Host("02:00:00:00:00:0c", "192.168.1.12")
LIMITS = ["Chameleon::max_named_devices=3", "Chameleon::max_resolving_devices=2", "Chameleon::max_names_per_device=8"]
DAY = 86400


def remote(address):
    return Host(ROUTER.mac, address)


@pytest.fixture(scope="module")
def by_port(conn_rows, tmp_path_factory):
    capture, cloud = Capture(), remote("93.184.216.1")
    capture.lease(0, CAMERA, ROUTER, b"porch-cam\0")
    capture.lease(1, PLUG, ROUTER, b"plug\t\n#fields")
    capture.lease(2, ROUTER, Host("02:00:00:00:00:02", "192.168.1.2"), b"router")
    capture.lease(3, LATE, ROUTER, b"late")
    capture.lookup(10, CAMERA, ROUTER, "API.Vendor.example", cloud.address)
    capture.lookup(11, CAMERA, ROUTER, "six.vendor.example", "2600:1::1")
    capture.lookup(12, CAMERA, ROUTER, "forged.example", "93.184.216.2", asked=False)
    capture.syn(20, CAMERA, cloud, 7001)
    capture.syn(20, PLUG, cloud, 7002)
    capture.syn(20, Host(CAMERA.mac, "fd00::a"), remote("2600:1::1"), 7003)
    capture.syn(20, CAMERA, remote("93.184.216.2"), 7004)
    capture.syn(20, cloud, CAMERA, 7005)
    capture.syn(20, CAMERA, remote("10.9.9.9"), 7006)
    for number in range(20):
        capture.lookup(30 + number, PLUG, ROUTER, f"host{number}.example", f"93.184.217.{number}")
    capture.lookup(55, LATE, ROUTER, "api.vendor.example", cloud.address)
    capture.syn(60, PLUG, remote("93.184.217.0"), 7007)
    capture.syn(60, PLUG, remote("93.184.217.19"), 7008)
    capture.syn(60, CAMERA, cloud, 7009)
    capture.syn(60, LATE, cloud, 7010)
    capture.session(100, CAMERA, cloud, 7011, writes=range(20, 1001, 20))
    capture.session(100, CAMERA, cloud, 7012, writes=[1, 2])
    for at in range(100, 301, 10):
        capture.udp(at, CAMERA, 40000, cloud, 7013)
    capture.lookup(400, CAMERA, ROUTER, "other.example", cloud.address)
    for minute in range(10):  # Zeek's clock moves only with packets
        capture.syn(3 * DAY + 60 * minute, LATE, cloud, 7999)
    capture.syn(3 * DAY + 600, CAMERA, cloud, 7014)
    capture.lease(3 * DAY + 601, LATE, ROUTER, b"late")
    capture.syn(3 * DAY + 602, LATE, cloud, 7015)
    capture.lease(3 * DAY + 603, PLUG._replace(address="192.168.1.77"), ROUTER, b"renamed")
    capture.syn(3 * DAY + 604, PLUG._replace(address="192.168.1.77"), cloud, 7016)

    rows = {}
    for row in conn_rows(capture.write(tmp_path_factory.mktemp("pcap") / "home.pcap"), *LIMITS):
        rows.setdefault(row["id.resp_p"], []).append(row)
    return rows


@pytest.mark.parametrize(
    ("port", "column", "expected"),
    [
        pytest.param(7001, "orig_l2_addr", CAMERA.mac, id="the originator's MAC"),
        pytest.param(7005, "resp_l2_addr", CAMERA.mac, id="the responder's MAC"),
        pytest.param(7001, "orig_name", "porch-cam", id="a name loses its terminator"),
        pytest.param(7002, "orig_name", "plug\t\n#fields", id="a hostile name stays one field"),
        pytest.param(7003, "orig_name", "porch-cam", id="a name holds over IPv6"),
        pytest.param(7005, "resp_name", "porch-cam", id="a responder is named"),
        pytest.param(7001, "resp_name", None, id="the internet does not get the router's name"),
        pytest.param(7006, "resp_name", None, id="nor does a private network behind the router"),
        pytest.param(7010, "orig_name", None, id="the table of names is bounded"),
        pytest.param(7014, "orig_name", None, id="names expire"),
        pytest.param(7015, "orig_name", "late", id="expiry makes room"),
        pytest.param(7016, "orig_name", "renamed", id="a new lease is followed"),
        pytest.param(7001, "peer_name", "api.vendor.example", id="the question, not the alias"),
        pytest.param(7002, "peer_name", None, id="another device's look-up does not count"),
        pytest.param(7003, "peer_name", "six.vendor.example", id="asked over IPv4, used over IPv6"),
        pytest.param(7004, "peer_name", None, id="an answer that nobody asked for"),
        pytest.param(7007, "peer_name", None, id="a device's oldest answer is dropped"),
        pytest.param(7008, "peer_name", "host19.example", id="its newest is kept"),
        pytest.param(7009, "peer_name", "api.vendor.example", id="its flood costs others nothing"),
        pytest.param(7010, "peer_name", None, id="the table of resolving devices is bounded"),
        pytest.param(7011, "peer_name", "api.vendor.example", id="a later look-up renames no open connection"),
        pytest.param(7014, "peer_name", None, id="answers expire"),
    ],
)
def test_column(by_port, port, column, expected):
    assert {row.get(column) for row in by_port[port]} == {expected}


def test_an_open_connection_is_logged_with_running_totals(by_port):
    *interim, final = rows = by_port[7011]
    assert [row["interim"] for row in rows] == [True, True, True, False]
    assert len({(row["uid"], row["ts"], row["orig_l2_addr"], row["conn_state"]) for row in rows}) == 1
    assert {row["orig_name"] for row in interim} == {"porch-cam"}
    assert 60 <= interim[0]["duration"] <= 120
    assert all(300 <= late["duration"] - early["duration"] <= 360 for early, late in pairwise(interim))
    assert [row["orig_bytes"] for row in rows] == [10 * int(row["duration"] // 20) for row in rows]
    assert final["orig_bytes"] == 500


def test_a_udp_stream_is_logged_while_open(by_port):
    assert [row["interim"] for row in by_port[7013]] == [True, False]


@pytest.mark.parametrize("port", [7001, 7012])
def test_a_short_or_idle_connection_has_one_row(by_port, port):
    assert [row["interim"] for row in by_port[port]] == [False]
