"""The package on real devices' captures, against what stock Zeek logged for them."""

import pytest

SAME = ("uid", "id.orig_h", "id.resp_p", "conn_state", "history", "orig_pkts", "resp_ip_bytes", "orig_bytes")


def stock_rows(log):
    lines = log.read_text().splitlines()
    names = next(line for line in lines if line.startswith("#fields")).split("\t")[1:]
    return [dict(zip(names, line.split("\t"), strict=True)) for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("capture", "device_name", "peer_name"),
    [
        ("dlink-cam.pcap", "DCS-935L", "signal.mydlink.com"),
        ("edimax-plug.pcapng", None, "www.myedimax.com"),
        ("hue-bridge.pcap", "Philips-hue", "bridge.meethue.com"),
        ("ping-sweep.pcap", None, None),
        ("tplink-plug.pcap", "HS100(EU)", "devs.tplinkcloud.com"),
    ],
)
def test_rows_gain_names_and_are_otherwise_unchanged(shared, conn_rows, capture, device_name, peer_name):
    pcap = shared / "data/pcaps" / capture
    rows = conn_rows(pcap)
    final = [[str(row.get(name, "-")) for name in SAME] for row in rows if not row["interim"]]
    assert sorted(final) == sorted([row[name] for name in SAME] for row in stock_rows(pcap.with_suffix(".conn.log")))
    assert all("orig_l2_addr" in row for row in rows)
    assert {row.get("orig_name") for row in rows} == {device_name, None}
    assert peer_name in {row.get("peer_name") for row in rows}
