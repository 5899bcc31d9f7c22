"""Turns "that is fine" into rules that cover the behaviour, and as little else as they can."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network

from msgspec.structs import replace

from chameleon_sensor.records.incident import Behaviour, Evidence, Incident
from chameleon_sensor.records.rule import Rule

SEVERAL = 3  # so many peers or ports show that the next one will differ again
WEB_PORTS = (80, 443)
CALLS = ("command-and-control", "anomaly")
PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fe80::/10")))


def dismissal_rules(incident: Incident, comment: str, expires: float | None) -> list[Rule]:
    """A rule for each behaviour, and another for its peer's name, which outlasts a change of address."""
    own = Rule(device=incident.mac or incident.device, role=incident.role, expires=expires, comment=comment)
    return list(dict.fromkeys(_rules(own, incident.evidence)))


def _rules(own: Rule, evidence: Evidence) -> Iterator[Rule]:
    # The first probes of a scan show no pattern yet, so each is listed as a call of its own.
    scanned = {one.proto for one in evidence.behaviours if one.kind == "scan"}
    listed = [
        replace(one, kind="scan") if one.kind in CALLS and one.connections == 1 and one.proto in scanned else one
        for one in evidence.behaviours
    ]
    # A stray connection or two must not excuse every host and port.
    listed = [one for one in listed if one.peer or one.port is not None or one.connections >= SEVERAL] or listed
    lan = _private_range([one.peer for one in evidence.cited] + [one.peer for one in listed if one.peer])
    widened = [_widened(one, listed, local=lan is not None) for one in listed]
    for one in widened:
        if any(_covers(other, one) and not _covers(one, other) for other in widened):
            continue
        # Looking round the LAN is common and harmless, and must not excuse scanning the internet.
        rule = replace(own, kind=one.kind, proto=one.proto, port=one.port, peer=one.peer or lan)
        yield rule
        # A rule covers the names below its own, so one for a bare `com` would cover half of the internet.
        if one.peer_name and "." in one.peer_name.strip("*."):
            yield replace(rule, peer=None, name=one.peer_name)


def _private_range(peers: Iterable[str]) -> str | None:
    """The private range that holds all of these, if one does."""
    addresses = [ip_address(peer) for peer in peers]
    return next((str(network) for network in PRIVATE if addresses and all(one in network for one in addresses)), None)


def _widened(behaviour: Behaviour, listed: list[Behaviour], *, local: bool) -> Behaviour:
    """An incident lists only a few behaviours. Where they are samples of a wider one, this is the wider one."""
    if behaviour.kind in (*CALLS, "exfiltration") and behaviour.port in WEB_PORTS:
        return behaviour  # where the real ones hide
    alike = [one for one in listed if (one.kind, one.proto) == (behaviour.kind, behaviour.proto)]
    roaming = min(len({one.peer for one in alike}), len({one.port for one in alike}))
    peer_to_peer = behaviour.kind in CALLS and behaviour.proto == "udp" and roaming >= 2 * SEVERAL
    if peer_to_peer or (behaviour.kind == "scan" and local and roaming >= SEVERAL):
        return replace(behaviour, peer=None, peer_name=None, port=None)
    if behaviour.port is not None or local:
        peers = {one.peer for one in alike if one.port == behaviour.port}
        return replace(behaviour, peer=None, peer_name=None) if len(peers) >= SEVERAL else behaviour
    return behaviour


def _covers(wide: Behaviour, narrow: Behaviour) -> bool:
    same = (wide.kind, wide.proto) == (narrow.kind, narrow.proto)
    return same and wide.port in (None, narrow.port) and wide.peer in (None, narrow.peer)
