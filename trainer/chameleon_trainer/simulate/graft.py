"""Moving a recorded attack into another device's log."""

import numpy as np

from chameleon_sensor.read.block import Label, Mark, Proto, Rows
from chameleon_sensor.records.address import IPV4_PREFIX, pack
from chameleon_trainer.simulate.addresses import LOW, ipv4, is_at, is_public
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.order import ended, give_uids, merge, select


def interleave(rows: Rows, extra: Rows) -> Rows:
    """Keep the order of `rows`, and put each extra row where it ended."""
    return merge(rows, extra, ended)


def graft(host: Host, attack: Host, onset: float) -> Rows:
    """The host's rows, and from `onset` to the host's last row the attack's malicious ones, moved to its address."""
    rows = select(attack.rows, attack.rows["label"] == Label.MALICIOUS)
    shifted = rows["ts"] + (onset - rows["ts"].min(initial=np.inf))
    rows["ts"] = np.round(shifted, 3)
    rows = select(rows, shifted <= host.end)
    (_, old), (high, new) = pack(attack.address), pack(host.address)
    both_ipv4 = ":" not in attack.address + host.address
    for side in ("orig", "resp"):
        device, address = is_at(rows, side, attack.address), ipv4(rows, side)
        neighbour = both_ipv4 & (address >> 8 == (old & LOW) >> 8) & ~is_public(address)
        rows[f"{side}_lo"][neighbour] = IPV4_PREFIX | new & LOW & ~0xFF | address[neighbour] & 0xFF
        rows[f"{side}_hi"][device], rows[f"{side}_lo"][device] = high, new
        marks = np.where(is_public(ipv4(rows, side)) & ~device, Mark.REMOTE, Mark.LOCAL)
        rows[f"local_{side}"] = Mark.UNSET if host.rows["local_orig"][0] == Mark.UNSET else marks
        rows[f"{side}_mac"] = rows[f"{side}_name"] = 0
    host.stamp(rows)
    give_uids(rows, np.random.default_rng([len(host.rows), len(rows), int(abs(onset) * 1000)]))
    return interleave(host.rows, rows)


def disguise(attack: Host, port: int) -> Host:
    """Only the TCP connections that the attacker opens, all moved to one port."""
    rows = attack.rows
    rows = select(
        rows, (rows["label"] == Label.MALICIOUS) & (rows["proto"] == Proto.TCP) & is_at(rows, "orig", attack.address)
    )
    rows["resp_p"] = port
    return Host(rows, attack.address, attack.kind)
