"""Writes small captures. The packets exist only in the file."""

import ipaddress
import struct
from typing import NamedTuple

import dpkt
from dpkt import dhcp, dns, tcp

START = 1_700_000_000


class Host(NamedTuple):
    mac: str
    address: str


def octets(mac):
    return bytes.fromhex(mac.replace(":", ""))


def packed(address):
    return ipaddress.ip_address(address).packed


class Capture:
    def __init__(self):
        self.frames = []

    def add(self, at, source, target, segment):
        proto = 6 if isinstance(segment, tcp.TCP) else 17
        ends = {"src": packed(source.address), "dst": packed(target.address), "data": segment}
        if ":" in source.address:
            kind, packet = 0x86DD, dpkt.ip6.IP6(nxt=proto, plen=len(segment), hlim=64, **ends)
        else:
            kind, packet = 0x0800, dpkt.ip.IP(p=proto, **ends)
        frame = dpkt.ethernet.Ethernet(src=octets(source.mac), dst=octets(target.mac), type=kind, data=packet)
        self.frames.append((START + at, bytes(frame)))

    def udp(self, at, source, source_port, target, port, payload=b"hello"):
        self.add(at, source, target, dpkt.udp.UDP(sport=source_port, dport=port, ulen=8 + len(payload), data=payload))

    def syn(self, at, source, target, port):
        self.add(at, source, target, tcp.TCP(sport=40000, dport=port, flags=tcp.TH_SYN, seq=0))

    def session(self, at, source, target, port, writes):
        """A TCP connection that is never closed. The client sends ten bytes at each offset in `writes`."""
        up, down = {"sport": 40000, "dport": port, "ack": 1}, {"sport": port, "dport": 40000}
        self.syn(at, source, target, port)
        self.add(at + 0.01, target, source, tcp.TCP(flags=tcp.TH_SYN | tcp.TH_ACK, seq=0, ack=1, **down))
        self.add(at + 0.02, source, target, tcp.TCP(flags=tcp.TH_ACK, seq=1, **up))
        for count, offset in enumerate(writes):
            sent = 1 + 10 * count
            self.add(at + offset, source, target, tcp.TCP(flags=tcp.TH_ACK, seq=sent, data=b"x" * 10, **up))
            self.add(at + offset + 0.01, target, source, tcp.TCP(flags=tcp.TH_ACK, seq=1, ack=sent + 10, **down))

    def lookup(self, at, client, resolver, name, address, asked=True):
        """A question, and an answer that reaches `address` through an alias."""
        kind, field = (dns.DNS_AAAA, "ip6") if ":" in address else (dns.DNS_A, "ip")
        port, question = 20000 + len(self.frames), [dns.DNS.Q(name=name, type=kind)]
        alias = dns.DNS.RR(name=name, type=dns.DNS_CNAME, ttl=1, cname="edge.cdn.example")
        answer = dns.DNS.RR(name=alias.cname, type=kind, ttl=1, **{field: packed(address)})
        if asked:
            self.udp(at, client, port, resolver, 53, bytes(dns.DNS(id=7, qd=question)))
        self.udp(
            at + 0.01, resolver, 53, client, port, bytes(dns.DNS(id=7, op=0x8180, qd=question, an=[alias, answer]))
        )

    def lease(self, at, client, server, name):
        def message(op, kind, *options, **fields):
            options = [(dhcp.DHCP_OPT_MSGTYPE, bytes([kind])), *options]
            return bytes(dhcp.DHCP(op=op, xid=len(self.frames), chaddr=octets(client.mac), opts=options, **fields))

        request = message(1, dhcp.DHCPREQUEST, (dhcp.DHCP_OPT_HOSTNAME, name))
        self.udp(at, Host(client.mac, "0.0.0.0"), 68, Host("ff:ff:ff:ff:ff:ff", "255.255.255.255"), 67, request)
        leased = struct.unpack("!I", packed(client.address))[0]
        self.udp(at + 0.01, server, 67, client, 68, message(2, dhcp.DHCPACK, yiaddr=leased))

    def write(self, path):
        with path.open("wb") as file:
            dpkt.pcap.Writer(file).writepkts(sorted(self.frames))
        return path
