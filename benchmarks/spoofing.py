"""Log rows in which no source address appears twice: the worst case for any table that is keyed by address."""

import numpy as np

from chameleon_sensor.read.block import ROW, Mark, Proto, Rows, State
from chameleon_sensor.records.address import IPV4_PREFIX, pack
from chameleon_trainer.simulate.order import give_uids


def spoofed_rows(rng: np.random.Generator, count: int, start: float, end: float, victim: str) -> Rows:
    """In equal parts: outsiders flood `victim`; and false local addresses flood one server, scan, or scan over IPv6."""

    def draw(low: int, high: int) -> np.ndarray:
        return rng.integers(low, high, count, np.uint64)

    def anywhere() -> np.ndarray:
        return IPV4_PREFIX + draw(11 << 24, 100 << 24)

    rows, kind = np.zeros(count, ROW), rng.integers(4, size=count)
    inbound, flood, six = kind == 0, kind == 1, kind == 3
    rows["ts"] = np.linspace(start, end, count, endpoint=False).round(3) - 5
    rows["orig_lo"] = np.where(inbound, anywhere(), IPV4_PREFIX + draw(10 << 24, 11 << 24))
    rows["resp_lo"] = anywhere()
    rows["resp_lo"][inbound], rows["resp_lo"][flood] = pack(victim)[1], pack("203.0.113.9")[1]
    rows["orig_hi"][six], rows["resp_hi"][six] = pack("fd00::")[0], pack("2001:db8::")[0]
    rows["orig_mac"] = np.where(inbound, 0, (2 << 40) + draw(0, 1 << 40))
    rows["orig_p"], rows["resp_p"] = draw(1024, 65536), np.where(inbound | flood, 80, draw(1, 65536))
    rows["local_orig"] = np.where(inbound, Mark.REMOTE, Mark.LOCAL)
    rows["local_resp"] = np.where(inbound, Mark.LOCAL, Mark.REMOTE)
    rows["proto"], rows["state"], rows["history"] = Proto.TCP, State.S0, b"S"
    rows["orig_pkts"], rows["orig_ip_bytes"] = 1, 40
    # A flooded server answers some, which must not pass for a two-way exchange.
    answered = (inbound | flood) & (rng.random(count) < 0.3)
    for field, value in ("state", State.S1), ("history", b"Sh"), ("resp_pkts", 1), ("resp_ip_bytes", 44):
        rows[field][answered] = value
    give_uids(rows, rng)
    return rows
