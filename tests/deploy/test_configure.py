import tomllib

import pytest

from chameleon_sensor.errors import UserError
from deploy.configure import draft_settings, lan_prefixes, with_key


def link(dev, *prefixes):
    return [{"dst": prefix, "dev": dev} for prefix in (*prefixes, "fe80::/64")]


def uplink(dev, *prefixes):
    return [{"dst": "default", "gateway": "fe80::1", "dev": dev}, *link(dev, *prefixes)]


LAN = ["192.168.4.0/24", "2001:db8:4::/64"]
NOISE = [
    *link("docker0", "172.17.0.0/16"),
    *link("wg0", "10.8.0.0/24"),
    {"type": "multicast", "dst": "ff00::/8", "dev": "eth0"},
    {"type": "unreachable", "dst": "2001:db8::/56", "dev": "lo"},
    {"dst": "198.51.100.0/24", "gateway": "192.168.4.2", "dev": "eth1"},
    {"dst": "192.168.4.1", "dev": "eth1"},
]


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        pytest.param(uplink("eth0", "203.0.113.0/24", "2001:db8:f::/64") + link("eth1", *LAN), LAN, id="router"),
        pytest.param(uplink("eth0", "192.168.1.0/24") + link("br-lan", *LAN), LAN, id="behind another router"),
        pytest.param(uplink("eth0", *LAN), LAN, id="on a mirror port"),
        pytest.param(uplink("eth0", *LAN) + uplink("wlan0", *LAN), LAN, id="wired and wireless"),
        pytest.param(uplink("eth0", "203.0.113.0/24", "2001:db8:f::/64"), [], id="only a public address"),
        pytest.param([], [], id="offline"),
    ],
)
def test_lan_prefixes(routes, expected):
    assert lan_prefixes(routes + NOISE) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        '#local_networks = ["192.168.1.0/24"]\n',
        "local_networks=[\r\n  '10.0.0.0/8',  # the office\r\n]\r\n",
        '[tls]\n#local_networks = []\nkey = "k"\n',
    ],
)
def test_setting_a_key_changes_nothing_else(text):
    text = "keep_days = 40  # mine\n" + text
    edited = with_key(text, "local_networks", LAN)
    assert tomllib.loads(edited) == tomllib.loads(text) | {"local_networks": LAN}
    assert "# mine" in edited
    assert with_key(edited, "local_networks", LAN) == edited


def test_a_key_that_cannot_be_edited_safely_is_left_to_the_owner():
    with pytest.raises(UserError, match="edit the file"):
        with_key('"log" = "/a"\n', "log", "/b")


def test_a_path_stays_a_path(tmp_path):
    log = tmp_path / 'zeek "1"\\\nlisten = é/conn.log'
    assert tomllib.loads(draft_settings(tmp_path / "new.toml", log, LAN)) == {"log": str(log), "local_networks": LAN}


def test_a_wrong_prefix_is_named(tmp_path):
    with pytest.raises(UserError, match=r"192\.168\.4/33"):
        draft_settings(tmp_path / "new.toml", None, ["192.168.4/33"])


def test_a_file_saved_on_windows_keeps_its_lines(tmp_path):
    config = tmp_path / "chameleon.toml"
    config.write_bytes(b'\xef\xbb\xbf# mine\r\nlog = "/a"\r\n')
    assert draft_settings(config, tmp_path / "b", []) == f'# mine\r\nlog = "{tmp_path}/b"\r\n'
