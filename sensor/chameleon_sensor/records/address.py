"""Addresses as text and as the two 64-bit halves that rows and tables hold."""

import ipaddress
import socket

IPV4_PREFIX = 0xFFFF << 32
HALF = 1 << 64


def pack(address: str) -> tuple[int, int]:
    parsed = ipaddress.ip_address(address)
    return divmod(int(parsed) | (IPV4_PREFIX if parsed.version == 4 else 0), HALF)


def unpack(high: int, low: int) -> str:
    if high == 0 and low >> 32 == 0xFFFF:
        return socket.inet_ntoa(low.to_bytes(8)[4:])
    return str(ipaddress.IPv6Address(high * HALF + low))


def pack_network(network: str) -> tuple[int, int, int, int]:
    """The halves of a network's first address, then those of its mask. A bare address is a network of one."""
    parsed = ipaddress.ip_network(network, strict=False)
    mask = HALF * HALF - 1 - int(parsed.hostmask)
    return (*pack(str(parsed.network_address)), *divmod(mask, HALF))


def pack_mac(mac: str) -> int:
    return int(mac.replace(":", "").replace("-", ""), 16)


def unpack_mac(mac: int) -> str | None:
    return mac.to_bytes(6).hex(":") if mac else None
