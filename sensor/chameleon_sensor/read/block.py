"""Connections as one typed array: the form in which every later stage, and the trainer, holds them."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

ROW = np.dtype(
    [
        ("ts", "f8"),  # the first packet, in seconds since 1970
        ("duration", "f8"),  # this and every count is 0 where unset, and never negative or infinite
        ("orig_hi", "u8"),  # an address is the two halves of its IPv6 form; IPv4 is ::ffff:a.b.c.d
        ("orig_lo", "u8"),
        ("resp_hi", "u8"),
        ("resp_lo", "u8"),
        ("orig_bytes", "f8"),  # for TCP these two come from sequence numbers, and can be far off
        ("resp_bytes", "f8"),
        ("orig_pkts", "f8"),
        ("resp_pkts", "f8"),
        ("orig_ip_bytes", "f8"),
        ("resp_ip_bytes", "f8"),
        ("orig_mac", "u8"),  # 0 where unset
        ("resp_mac", "u8"),
        ("orig_name", "u8"),  # a key of Block.names, the same for the same text in every process; 0 where unset
        ("resp_name", "u8"),  # these two are DHCP host names
        ("peer_name", "u8"),  # the DNS name by which the originator found the responder
        ("orig_p", "u2"),  # for ICMP, the type
        ("resp_p", "u2"),
        ("proto", "u1"),  # Proto
        ("state", "u1"),  # State
        ("local_orig", "u1"),  # Mark
        ("local_resp", "u1"),
        ("interim", "u1"),  # 1 while the connection is still open; its counts are totals so far
        ("label", "u1"),  # Label
        ("uid", "S38"),  # text is cut at the field's length, and empty where unset
        ("service", "S16"),
        ("history", "S24"),
    ],
    align=True,
)
Rows = NDArray[np.void]

Proto = IntEnum("Proto", ["OTHER", "TCP", "UDP", "ICMP"], start=0)
State = IntEnum(
    "State",
    ["OTHER", "S0", "S1", "S2", "S3", "SF", "REJ", "RSTO", "RSTR", "RSTOS0", "RSTRH", "SH", "SHR", "OTH"],
    start=0,
)
Mark = IntEnum("Mark", ["UNSET", "REMOTE", "LOCAL"], start=0)
Label = IntEnum("Label", ["NONE", "BENIGN", "MALICIOUS"], start=0)


@dataclass(frozen=True, slots=True)
class Block:
    rows: Rows
    names: dict[int, str] = field(default_factory=dict)  # the text of every name that the rows refer to
