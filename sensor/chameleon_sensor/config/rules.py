"""Checks what the owner typed, in the file or on the command line, and puts it in the one form that is compared."""

import difflib
import hashlib
import ipaddress
import re
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from chameleon_sensor.errors import UserError
from chameleon_sensor.records.address import pack_mac, unpack_mac
from chameleon_sensor.records.incident import KINDS, ROLES
from chameleon_sensor.records.rule import Rule

PROTOCOLS = ("tcp", "udp", "icmp", "other")
MAX_LABEL = 200

_MAC = re.compile(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}|[0-9a-f]{12}")
_DNS_NAME = re.compile(r"(?=.{1,253}\Z)([\w-]{1,63}\.)*(?!\d+\Z)[\w-]{1,63}", re.ASCII)


def suggest(wrong: str, choices: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(wrong.lower(), choices, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


def clean_network(text: str) -> str:
    """An address or a network. An address with a prefix length, as `ip addr` prints it, stands for its network."""
    try:
        network = ipaddress.ip_network(text.strip(), strict=False)
    except ValueError:
        raise UserError(f"{text!r} is no address or network; write it like 192.168.1.23 or 192.168.1.0/24") from None
    first = network.network_address
    length = network.prefixlen
    if isinstance(first, ipaddress.IPv6Address):  # Zeek logs neither zones nor IPv4 in IPv6 form
        first, length = (first.ipv4_mapped, length - 96) if first.ipv4_mapped else (type(first)(int(first)), length)
    return str(first) if network.num_addresses == 1 else f"{first}/{length}"


def clean_device(text: str) -> str:
    """An address, a network or a MAC."""
    typed = text.strip().lower()
    if _MAC.fullmatch(typed) and (mac := unpack_mac(pack_mac(typed.replace(".", "")))):
        return mac
    try:
        return clean_network(text)
    except UserError:
        raise UserError(
            f"{text!r} is no address, network or MAC; write it like 192.168.1.23, 192.168.1.0/24 or 02:42:ac:11:00:02"
        ) from None


def clean_dns_name(text: str) -> str:
    """A name as it travels in DNS. It covers the names below it, so a leading `*.` adds nothing."""
    try:
        name = text.strip().lower().removeprefix("*").strip(".").encode("idna").decode()
    except UnicodeError:
        name = ""
    if not _DNS_NAME.fullmatch(name):
        raise UserError(f"{text!r} is no DNS name; write it like example.com, and give an address as the peer")
    return name


def clean_label(text: str) -> str:
    """A device's name or a comment: one short line."""
    label = " ".join(text.split())
    if len(label) > MAX_LABEL:
        raise UserError(f"{label[:30]!r}... is too long; keep it to {MAX_LABEL} characters")
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", label):
        raise UserError(f"{label!r} has a character that cannot be shown; leave it out")
    return label


def identify(rule: Rule) -> Rule:
    """The rule with an id that comes from what it matches, so that the same rule is never kept twice."""
    matched = msgspec.json.encode(replace(rule, id="", comment="", expires=None))
    return replace(rule, id=hashlib.sha256(matched).hexdigest()[:8])


def _if_set(clean: Callable[[str], str], text: str | None) -> str | None:
    return None if text is None else clean(text)


def clean_rule(rule: Rule) -> Rule:
    cleaned = replace(
        rule,
        device=_if_set(clean_device, rule.device),
        peer=_if_set(clean_network, rule.peer),
        name=_if_set(clean_dns_name, rule.name),
        proto=_if_set(lambda text: text.strip().lower(), rule.proto),
        comment=clean_label(rule.comment),
    )
    for field, choices in ("proto", PROTOCOLS), ("kind", KINDS), ("role", ROLES):
        if (value := getattr(cleaned, field)) not in (None, *choices):
            raise UserError(f"{value!r} is no {field}; {suggest(value, choices)}")
    if rule.port is not None and not 0 <= rule.port <= 65535:
        raise UserError(f"{rule.port} is no port; ports run from 0 to 65535")
    if replace(cleaned, id="", comment="", expires=None) == Rule():
        raise UserError("this rule would allow everything; give a device, peer, name, proto, port, kind or role")
    return identify(cleaned)
