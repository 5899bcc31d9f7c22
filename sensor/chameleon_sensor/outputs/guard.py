"""Who may read the page and the metrics.

A web site cannot read another origin, unless it points its own host name at this machine (DNS rebinding). The
request's Host then still bears the site's name, so only names that are known to be ours are accepted.
"""

import ipaddress
import re
import socket
from collections.abc import Collection
from email.message import Message

_HOST = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<name>[^:]+))(?::\d*)?")


def page_refusal(client: str, headers: Message, hosts: Collection[str]) -> str | None:
    if not _is_loopback(client):
        return "The page answers only the sensor's own machine. Use an SSH tunnel or a reverse proxy."
    return _host_refusal(headers, hosts) or _site_refusal(headers)


def metrics_refusal(client: str, headers: Message, hosts: Collection[str], *, tls: bool) -> str | None:
    """Prometheus on another machine may know this one by any name; a browser may not. Under TLS none can be rebound."""
    scraper = (
        not _is_loopback(client) and "Accept-Language" not in headers and "Mozilla" not in headers.get("User-Agent", "")
    )
    return None if tls or scraper else _host_refusal(headers, hosts) or _site_refusal(headers)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(client: str) -> bool:
    address = _address(client)
    return address is not None and address.is_loopback


def _name(host: str) -> str:
    found = _HOST.fullmatch(host.strip().lower())
    return (found["six"] or found["name"]).removesuffix(".") if found else ""


def _host_refusal(headers: Message, hosts: Collection[str]) -> str | None:
    ours = {"localhost", socket.gethostname().lower(), *map(_name, hosts)} - {""}
    if all(name in ours or _address(name) for name in map(_name, headers.get_all("Host", []))):
        return None
    return "The sensor does not know itself by this host name. If it is yours, add it to page_hosts."


def _site_refusal(headers: Message) -> str | None:
    """Another site may link here, but not load or frame the answer."""
    foreign = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return "Other web sites may not load this." if foreign and headers.get("Sec-Fetch-Dest") != "document" else None
