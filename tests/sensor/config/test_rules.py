import pytest

from chameleon_sensor.config.listen import split_listen
from chameleon_sensor.config.rules import clean_device, clean_dns_name, clean_rule
from chameleon_sensor.errors import UserError
from chameleon_sensor.records.rule import Rule


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" 192.168.1.23 ", "192.168.1.23"),
        ("192.168.1.23/32", "192.168.1.23"),
        ("192.168.1.23/24", "192.168.1.0/24"),
        ("192.168.1.0/255.255.255.0", "192.168.1.0/24"),
        ("2001:DB8:0:0::1", "2001:db8::1"),
        ("fe80::1%eth0", "fe80::1"),
        ("::ffff:10.0.0.1", "10.0.0.1"),
        ("::ffff:10.0.0.0/120", "10.0.0.0/24"),
        ("AA-BB-CC-00-11-22", "aa:bb:cc:00:11:22"),
        ("aabb.cc00.1122", "aa:bb:cc:00:11:22"),
        ("AABBCC001122", "aa:bb:cc:00:11:22"),
    ],
)
def test_a_device_has_one_spelling(typed, meant):
    assert clean_device(typed) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Example.COM.", "example.com"), ("*.example.com", "example.com"), ("bücher.example", "xn--bcher-kva.example")],
)
def test_a_name_has_one_spelling(typed, meant):
    assert clean_dns_name(typed) == meant


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({}, "allow everything"),
        ({"comment": "all", "expires": 1.0}, "allow everything"),
        ({"device": ""}, "no address, network or MAC"),
        ({"device": "192.168.1.256"}, "no address, network or MAC"),
        ({"device": "00:00:00:00:00:00"}, "no address, network or MAC"),
        ({"peer": "aa:bb:cc:00:11:22"}, "no address or network"),
        ({"name": "https://example.com/"}, "no DNS name"),
        ({"name": "10.0.0.1"}, "no DNS name"),
        ({"name": "*"}, "no DNS name"),
        ({"port": 65536}, "no port"),
        ({"proto": "tpc"}, "did you mean 'tcp'"),
        ({"kind": "bruteforce"}, "did you mean 'brute-force'"),
        ({"port": 1, "comment": "\x1b[2J"}, "cannot be shown"),
    ],
)
def test_a_wrong_rule_is_refused(fields, complaint):
    with pytest.raises(UserError, match=complaint):
        clean_rule(Rule(**fields))


def test_the_id_comes_from_what_a_rule_matches():
    rule = clean_rule(Rule(proto="TCP", port=0, comment="one"))
    assert rule.id == clean_rule(Rule(proto="tcp", port=0, expires=5.0)).id != clean_rule(Rule(proto="tcp")).id


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("9000", ("127.0.0.1", 9000)),
        (":9000", ("127.0.0.1", 9000)),
        ("[::1]:0", ("::1", 0)),
        ("pi.lan:80", ("pi.lan", 80)),
    ],
)
def test_listen(typed, meant):
    assert split_listen(typed) == meant


@pytest.mark.parametrize("typed", ["", "localhost", "::1:80", "127.0.0.1:70000", "http://127.0.0.1:80"])
def test_a_wrong_listen_address_is_refused(typed):
    with pytest.raises(UserError, match="no address to listen on"):
        split_listen(typed)
