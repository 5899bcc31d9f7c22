"""Joining rows, and the order in which Zeek writes them."""

from collections.abc import Callable, Sequence

import numpy as np

from chameleon_sensor.read.block import ROW, Proto, Rows, State
from chameleon_trainer.simulate.addresses import Floats, Ints

_OPAQUE = np.dtype((np.void, ROW.itemsize))  # numpy copies these whole, and structured rows field by field
_ALPHABET = np.resize(np.frombuffer(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", np.uint8), 256)
_WAIT = np.full((len(Proto), len(State)), 60.0)  # seconds from a connection's last packet to its row
_WAIT[Proto.TCP] = 5.0
_WAIT[Proto.TCP, [State.S1, State.S2, State.S3, State.OTH]] = 300.0
_DNS_WAIT = 10.0
_GRACE = 120.0


def join(parts: Sequence[Rows]) -> Rows:
    return np.concatenate([part.view(_OPAQUE) for part in parts]).view(ROW)


def select(rows: Rows, which: np.typing.NDArray[np.bool_] | Ints) -> Rows:
    return rows.take(np.flatnonzero(which) if which.dtype == bool else which)


def ended(rows: Rows) -> Floats:
    moments: Floats = rows["ts"] + rows["duration"]
    return moments


def wait(
    proto: np.typing.NDArray[np.integer], state: np.typing.NDArray[np.integer], port: np.typing.ArrayLike
) -> Floats:
    seconds: Floats = np.where((proto == Proto.UDP) & (np.asarray(port) == 53), _DNS_WAIT, _WAIT[proto, state])
    return seconds


def written(rows: Rows) -> Floats:
    """When Zeek would write each row: once the connection has closed, or has been idle for long enough."""
    return ended(rows) + wait(rows["proto"], rows["state"], rows["resp_p"])


def merge_order(rows: Rows, extra: Rows, moment: Callable[[Rows], Floats]) -> Ints:
    """Indices into `rows` and then `extra` that keep the order of `rows`, and put each extra row at its moment."""
    return np.argsort(np.concatenate((np.maximum.accumulate(moment(rows)), moment(extra))), kind="stable")


def merge(rows: Rows, extra: Rows, moment: Callable[[Rows], Floats] = written) -> Rows:
    return join((rows, extra)).take(merge_order(rows, extra, moment))


def stop_at(rows: Rows, end: float, grace: float = _GRACE) -> Rows:
    """Cut short, in place, the connections that are still open `grace` seconds after `end`."""
    late = np.flatnonzero((ended(rows) > end + grace) & (rows["ts"] <= end))
    duration = np.round(end + grace - rows["ts"][late], 6)
    for side in ("orig", "resp") if len(late) else ():
        packets = rows[f"{side}_pkts"][late]
        fewer = np.maximum(np.ceil(packets * duration / rows["duration"][late]), np.minimum(packets, 8))
        for field in ("bytes", "ip_bytes", "pkts"):
            rows[f"{side}_{field}"][late] = np.round(rows[f"{side}_{field}"][late] * fewer / np.maximum(packets, 1))
    rows["duration"][late] = duration
    return rows


def give_uids(rows: Rows, rng: np.random.Generator) -> None:
    letters = _ALPHABET.take(rng.bit_generator.random_raw((len(rows), 3)).view(np.uint8)[:, :18])
    letters[:, 0] = ord("C")
    rows["uid"] = letters.view("S18")[:, 0]
