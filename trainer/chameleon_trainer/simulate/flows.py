"""A flow is what a program meant to do and how that went, before Zeek's view of it is worked out."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chameleon_sensor.read.block import Proto
from chameleon_trainer.simulate.addresses import Floats

SERVICES = ("", "dns", "ntp", "dhcp", "http", "ssl", "quic,ssl", "ssh", "mqtt", "irc", "sip", "snmp", "smb", "ftp")
NONE, DNS, NTP, DHCP, HTTP, TLS, QUIC, SSH, MQTT, IRC, SIP, SNMP, SMB, FTP = range(len(SERVICES))
TCP, UDP, ICMP = int(Proto.TCP), int(Proto.UDP), int(Proto.ICMP)


class Outcome(IntEnum):
    ANSWERED = 0
    SILENT = 1  # no reply; over TCP, the stack repeats its SYN
    PROBE = 2  # no reply to a SYN that was built by hand
    REFUSED = 3
    HALF_OPEN = 4  # the port was open, and the originator reset at once
    GREETED = 5  # answered, and the server spoke first
    DROPPED = 6  # the server accepted, and soon hung up
    LASTING = 7  # a long session that Zeek saw begin
    MIDSTREAM = 8  # a piece of a session that Zeek did not see begin, or had forgotten
    STRAY = 9  # a late FIN or reset
    FLIPPED = 10  # only the responder's packets
    BARE = 11  # TCP packets outside any connection
    DISCARDED = 12  # Zeek counted nothing, because of bad checksums


class Flow(NamedTuple):
    """Each field is one value for all the flows, or an array with one for each."""

    ts: ArrayLike
    orig: ArrayLike
    resp: ArrayLike
    port: ArrayLike
    proto: ArrayLike = TCP
    outcome: ArrayLike = 0
    sent: ArrayLike = 0  # payload bytes
    got: ArrayLike = 0
    duration: ArrayLike = 0  # beyond what the round trips and the transfer take
    service: ArrayLike = NONE
    source_port: ArrayLike = -1  # negative: the stack chooses
    packets: ArrayLike = 0  # at least this many from the originator
    loss: ArrayLike = 0  # the chance of no reply after all
    lookup: ArrayLike = 0  # the chance that a DNS query comes first
    spread: ArrayLike = 0  # how much sizes and durations vary, as the deviation of their logarithm
    tries: ArrayLike = 1  # SYNs sent before giving up
    style: ArrayLike = 0  # picks the usual one among the ways to end a connection
    kind: ArrayLike = 0  # an index into KINDS; 0 is harmless


COLUMN = {name: number for number, name in enumerate(Flow._fields)}


def table(flows: list[Flow]) -> Floats:
    """One line for each field, and one column for each flow."""
    sizes = [np.size(flow.ts) for flow in flows]
    constants = [[0 if isinstance(value, np.ndarray) else value for value in flow] for flow in flows]
    columns = np.repeat(np.array(constants, np.float64).reshape(-1, len(COLUMN)).T, sizes, axis=1)
    at = 0
    for flow, size in zip(flows, sizes, strict=True):
        for line, value in enumerate(flow):
            if isinstance(value, np.ndarray):
                columns[line, at : at + size] = value
        at += size
    return columns
