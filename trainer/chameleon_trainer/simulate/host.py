"""A log together with the device that it is about, simulated or recorded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chameleon_sensor.read.block import Mark, Proto, Rows, State
from chameleon_sensor.records.address import pack
from chameleon_trainer.simulate.addresses import LOW, AddressBook, Ints, ipv4, is_at, is_public
from chameleon_trainer.simulate.order import select
from chameleon_trainer.simulate.place import PORT_RANGES, Place, Tap, draw_place
from chameleon_trainer.simulate.traits import Traits

_SURVEYED = 4000  # rows of the device that are enough to know its ways


def most_common(values: np.typing.NDArray[Any]) -> list[int]:
    """The distinct values, commonest first, and the earliest among equals."""
    distinct, first, counts = np.unique(values, return_index=True, return_counts=True)
    return [int(value) for value in distinct[np.lexsort((first, -counts))[:64]]]


def _endpoints(rows: Rows) -> Ints:
    """The address and port of each TCP connection to the internet, as one number."""
    peers = ipv4(rows, "resp")
    endpoints: Ints = (peers << 16 | rows["resp_p"])[(rows["proto"] == Proto.TCP) & is_public(peers)]
    return endpoints


@dataclass(frozen=True, eq=False)
class Host:
    rows: Rows
    address: str
    kind: str = "recorded"
    surveyed: Place | None = None  # from an earlier version of the rows, since it is slow to work out

    @cached_property
    def start(self) -> float:
        return float(self.rows["ts"].min())

    @cached_property
    def end(self) -> float:
        return float(self.rows["ts"].max())

    def at(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)

    def usual_port(self, before: float) -> int | None:
        """The port of the internet server that the log shows most TCP connections to, before a time."""
        endpoints = most_common(_endpoints(select(self.rows, self.rows["ts"] < before)))
        return endpoints[0] & 0xFFFF if endpoints else None

    @cached_property
    def opened(self) -> Rows:
        """The first rows that the device opened."""
        return self.rows.take(np.flatnonzero(is_at(self.rows, "orig", self.address))[:_SURVEYED])

    @cached_property
    def clouds(self) -> tuple[tuple[int, int], ...]:
        """The internet servers that answer it over TCP, each with its port, most used first."""
        answered = _endpoints(select(self.opened, self.opened["resp_bytes"] > 0))
        tried = _endpoints(self.opened)
        return tuple(divmod(endpoint, 1 << 16) for endpoint in most_common(tried[np.isin(tried, answered)])[:8])

    @cached_property
    def place(self) -> Place:
        """What the log shows of the device's network and stack, so that added rows look like its own."""
        if self.surveyed:
            return replace(self.surveyed, clouds=self.clouds)
        book, own = AddressBook(), self.opened
        me = book.number(*pack(self.address))
        guess = draw_place(Traits(me))
        net = me & ~0xFF if me <= LOW else guess.net
        seen = np.unique(np.concatenate([ipv4(self.rows[: 5 * _SURVEYED], side) for side in ("orig", "resp")]))
        near = [int(address) for address in seen[(seen >> 8 == net >> 8) & (seen != me) & (seen & 0xFF != 0xFF)]]
        near += [net + (address & 0xFF) for address in guess.neighbours]  # a log of one device shows few of them
        gateway = net + 254 if net + 254 in near or me == net + 1 else net + 1
        neighbours = tuple(address for address in dict.fromkeys(near) if address not in (me, gateway, net))
        resolvers = most_common(book.numbers(select(own, (own["resp_p"] == 53) & (own["resp_pkts"] > 0))[:50], "resp"))

        tcp = select(own, own["proto"] == Proto.TCP)
        stack, opening = guess.stack, tcp["orig_p"][np.char.startswith(tcp["history"], b"S")]
        if len(opening):
            low, high = np.sort(opening)[[len(opening) // 10, len(opening) * 9 // 10]]
            fitting = [ports for ports in PORT_RANGES if ports[0] <= low and high < ports[1]] or [stack.ports]
            counts_up = bool(2 * np.count_nonzero(np.abs(np.diff(opening.astype(int))) < 50) >= len(opening))
            stack = replace(stack, ports=min(fitting, key=lambda ports: ports[1] - ports[0]), counts_up=counts_up)
        bare = select(tcp, (tcp["state"] == State.S0) & (tcp["orig_pkts"] > 0))
        if len(bare):
            size = int(bare["orig_ip_bytes"][0] / bare["orig_pkts"][0])
            stack = replace(stack, syn_size=min(max(size, 40), 80), header=52 if size >= 60 else 40)
        letters = b"".join(tcp["history"][:200].tolist())
        tap = Tap(
            marks=bool(self.rows["local_orig"][0] != Mark.UNSET),
            doubles=len(own) > 10 and not np.any(own["orig_pkts"] % 2),
            gaps=5 * letters.count(b"G") > letters.count(b"D"),
            offloads=5 * letters.lower().count(b"c") > letters.count(b"D"),
            tags_ntp=not np.any((own["resp_p"] == 123) & (own["service"] == b"")),
            loss=guess.tap.loss,
        )
        resolver, phone = resolvers[0] if resolvers else gateway, neighbours[0]
        return Place(me, net, gateway, resolver, phone, neighbours, stack, tap, guess.midnight, self.clouds, book)

    def stamp(self, rows: Rows) -> None:
        """Give added rows the device's MAC address and name, if its log has them."""
        for field in ("mac", "name"):
            value = self.opened[f"orig_{field}"].max(initial=0)
            for side in ("orig", "resp") if value else ():
                rows[f"{side}_{field}"][is_at(rows, side, self.address)] = value
