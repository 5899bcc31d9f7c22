"""Where a device lives, and the accidents of its network stack and of the capture that shape its rows."""

from dataclasses import dataclass, field

from chameleon_trainer.simulate.addresses import AddressBook
from chameleon_trainer.simulate.traits import HOUR, Traits

SYN_SCHEDULES = (  # when each SYN of one attempt to connect is sent
    (0, 1, 3, 7, 15, 31, 63),
    (0, 1, 2, 3, 4, 5, 7, 11, 19, 35),
    (0, 3, 9, 21, 45, 93),
    (0, 3, 6, 9, 12, 15, 18),
    (0, 0.5, 1.5, 3.5, 7.5, 15.5),
    (0, 6, 18, 42),
)
PORT_RANGES = ((32768, 61000), (49152, 65536), (1024, 5000), (1024, 65536), (4096, 32768))


@dataclass(frozen=True, slots=True)
class Stack:
    ports: tuple[int, int]  # the range of source ports
    counts_up: bool  # whether it takes them in turn
    syn_size: int
    header: int  # IP and TCP, in a packet after the handshake
    syn_schedule: tuple[float, ...]
    segment: int
    bytes_per_second: float

    @classmethod
    def draw(cls, trait: Traits) -> Stack:
        syn_size, header = trait.choices(((60, 52), (44, 40), (52, 40), (64, 52), (48, 40)), (10, 4, 3, 2, 1))[0]
        return cls(
            ports=trait.choices(PORT_RANGES, (10, 5, 2, 2, 1))[0],
            counts_up=trait.chance(0.5),
            syn_size=syn_size,
            header=header,
            syn_schedule=trait.choices(SYN_SCHEDULES, (10, 2, 3, 2, 2, 1))[0],
            segment=trait.choice((1448, 1448, 1460, 1400, 1360, 1024, 536)),
            bytes_per_second=trait.scale(6e4, 1e7),
        )


@dataclass(frozen=True, slots=True)
class Tap:
    marks: bool  # Zeek knows which networks are local
    doubles: bool  # a mirror port shows each packet twice
    gaps: bool  # the capture drops packets, so that Zeek often cannot name the service
    offloads: bool  # Zeek discards some packets for their unfinished checksums
    tags_ntp: bool
    loss: float  # the share of attempts that get no reply for no reason

    @classmethod
    def draw(cls, trait: Traits) -> Tap:
        chances = (0.6, 0.1, 0.15, 0.06, 0.6)
        marks, doubles, gaps, offloads, tags_ntp = map(trait.chance, chances)
        return cls(marks, doubles, gaps, offloads, tags_ntp, trait.scale(1e-4, 0.03))


@dataclass(frozen=True, slots=True)
class Place:
    me: int
    net: int  # the first address of its /24
    gateway: int
    resolver: int
    phone: int
    neighbours: tuple[int, ...]
    stack: Stack
    tap: Tap
    midnight: float = 0.0  # seconds after midnight UTC
    clouds: tuple[tuple[int, int], ...] = ()  # the TCP servers and ports that it was seen to use, most used first
    book: AddressBook = field(default_factory=AddressBook)


def private_net(trait: Traits) -> int:
    third = trait.choice((0, 1, 1, trait.randrange(256), trait.randrange(256)))
    start = trait.choices((0xC0A8, 0x0A00 + trait.randrange(256), 0xAC10 + trait.randrange(16)), (6, 3, 1))[0]
    return start << 16 | third << 8


def draw_place(trait: Traits, *, public: bool = False) -> Place:
    net = trait.server() & ~0xFF if public else private_net(trait)
    gateway = net + trait.choice((1, 1, 1, 254))
    me, *neighbours = (net + last for last in trait.sample(range(2, 254), 1 + trait.count(2, 30)))
    resolver = trait.choices((gateway, trait.server(), neighbours[-1]), (6, 3, 1))[0]
    stack, tap = Stack.draw(trait), Tap.draw(trait)
    return Place(me, net, gateway, resolver, neighbours[0], tuple(neighbours), stack, tap, trait.randrange(24) * HOUR)
