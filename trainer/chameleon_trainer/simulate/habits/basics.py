"""What nearly every device does on a network, and the faults that many live with."""

import numpy as np

from chameleon_trainer.simulate import addresses
from chameleon_trainer.simulate.addresses import BROADCAST, LINK_LOCAL, MDNS, MULTICAST6, SSDP, Floats, public, scramble
from chameleon_trainer.simulate.flows import DHCP, DNS, ICMP, NTP, TCP, UDP, Outcome
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.makers import fail, lookup_habit, request, shout
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE

_DHCP = {"proto": UDP, "service": DHCP, "source_port": 68, "spread": 0}
TIME_QUERY = {"proto": UDP, "service": NTP, "sent": 48, "got": 48, "spread": 0}


def link_local(address: int) -> int:
    return LINK_LOCAL | int(scramble(address)[0])


def global_address(address: int) -> int:
    return addresses.SITE6 | int(scramble(address, 6)[0])


def join_network(life: Life, times: Floats) -> None:
    """What a device says when its link comes up."""
    trait, place = life.trait, life.place
    count, size = trait.randint(1, 5), trait.randint(300, 548)
    asked = {"sent": count * size, "packets": count, "duration": trait.scale(0.01, 20)}
    life.add(times, 0, BROADCAST, 67, outcome=Outcome.SILENT, **asked | _DHCP)
    life.out(
        times + 0.01, place.gateway, 67, outcome=Outcome.FLIPPED, got=1500, duration=trait.scale(0.005, 3), **_DHCP
    )
    if trait.chance(0.5):
        life.out(times + 1, addresses.IGMP, 0, proto=0, outcome=Outcome.SILENT, packets=trait.randint(1, 6), duration=2)
    if trait.chance(0.4):
        for kind, code, group in ((143, 0, 0x16), (133, 134, 2)):
            shout(life, times + 0.3, MULTICAST6 | group, code, orig=link_local(place.me), proto=ICMP, source_port=kind)


def lease(life: Life) -> None:
    trait = life.trait
    renewals = life.every(trait.period(10 * MINUTE, DAY), 0.002)
    life.out(renewals, life.place.gateway, 67, sent=trait.randint(300, 548), got=trait.randint(300, 330), **_DHCP)
    if trait.chance(0.4):
        join_network(life, life.sometimes(trait.scale(HOUR, 5 * DAY)))


def clock(life: Life) -> None:
    """NTP: one query now and then, or a daemon with several servers from a pool."""
    trait = life.trait
    details = TIME_QUERY | {"loss": trait.choice((0, 0.01, 0.05, 0.4)), "source_port": trait.choice((123, -1, -1))}
    if trait.chance(0.3):
        size, turnover, key = trait.randint(2, 9), trait.scale(2 * HOUR, 20 * DAY), trait.key()
        times = life.every(trait.choice((64, 128, 256, 512, 1024, 1024)) * life.slow / size, 0.5)
        slot = np.arange(len(times)) % size
        peers = public(slot + size * np.floor(times / turnover + slot / size), key)
        dead = scramble(peers) % 100 < trait.choice((0, 10, 30))
        life.out(times, peers, 123, outcome=np.where(dead, Outcome.SILENT, 0), lookup=0.01, **details)
        return
    starts = life.every(trait.period(5 * MINUTE, DAY))
    times = life.bursts(starts, trait.choice((1, 1, 2, 4)), trait.scale(0.01, 3), exact=True)[0]
    pool = public(life.favourites(len(times), 3000), trait.key())
    peers = trait.choices((pool, life.servers(times, 8), np.array([life.place.gateway])), (5, 4, 1))[0]
    life.out(times, peers, 123, lookup=lookup_habit(trait), **details)


def link_chatter(life: Life) -> None:
    """Multicast membership, and IPv6 neighbour discovery."""
    trait, place = life.trait, life.place
    if trait.chance(0.5):
        group = trait.choice((addresses.IGMP, addresses.ALL_HOSTS, MDNS, SSDP))
        life.out(life.every(trait.scale(125, 6 * HOUR) * life.slow), group, 0, proto=0, outcome=Outcome.SILENT)
    if trait.chance(0.6):
        me, router = link_local(place.me), link_local(place.gateway)
        for orig, resp in ((me, router), (router, me)):
            times = life.sometimes(trait.scale(3 * MINUTE, 6 * HOUR) * life.slow)
            life.add(times, orig, resp, 136, proto=ICMP, source_port=135, sent=24, got=16, spread=0)
        reports = life.sometimes(trait.scale(5 * MINUTE, DAY))
        shout(life, reports, MULTICAST6 | 0x16, 0, orig=me, proto=ICMP, source_port=143)


def announce(life: Life) -> None:
    trait, place = life.trait, life.place
    channels: tuple[tuple[int, int, dict[str, int]], ...] = (
        (MDNS, 5353, {"service": DNS, "source_port": 5353}),
        (MULTICAST6 | 0xFB, 5353, {"service": DNS, "source_port": 5353, "orig": link_local(place.me)}),
        (SSDP, 1900, {}),
        (trait.choice((BROADCAST, place.net + 255)), trait.odd_port(), {}),
        trait.choice(((place.net + 255, 137, {"service": DNS}), (addresses.LLMNR, 5355, {}), (SSDP, 3702, {}))),
    )
    for group, port, details in trait.sample(channels, trait.randint(1, 3)):
        shout(life, life.every(trait.period(62, 3 * HOUR) * life.slow), group, port, **details)


def used_locally(life: Life) -> None:
    """A phone or a hub talks to the device over the LAN."""
    trait, place = life.trait, life.place
    port = trait.choice((80, 80, 443, 554, 8008, 8080, 9100, 631, trait.odd_port(), trait.odd_port()))
    if trait.chance(0.25):
        times, client = life.every(trait.period(10, 15 * MINUTE) * life.slow), trait.choice(place.neighbours)
    else:
        visits = life.sometimes(trait.scale(HOUR, 3 * DAY), waking=True)
        times, client = life.bursts(visits, trait.scale(1, 30), trait.scale(0.1, 8))[0], place.phone
    proto = trait.choice((TCP, UDP)) if port > 1024 and port not in (8008, 8080, 9100) else TCP
    life.into(times, client, port, loss=trait.scale(0.001, 0.15), **request(trait, port, proto))
    if trait.chance(0.4):  # answers to a multicast search, which Zeek sees as new connections to ever new ports
        times = life.sometimes(trait.scale(3 * MINUTE, DAY) * life.slow)
        ports, source = life.rng.integers(32768, 65536, len(times)), trait.choice((1900, -1, trait.odd_port()))
        fail(life, times, life.pick(place.neighbours[:4], len(times)), ports, UDP, source_port=source)


def leftovers(life: Life) -> None:
    """Late packets of closed connections, and ICMP errors."""
    trait, place = life.trait, life.place
    times = life.sometimes(trait.scale(10 * MINUTE, 2 * DAY) * life.slow)
    outcome = Outcome.DISCARDED if place.tap.offloads else Outcome.STRAY
    life.out(times, life.servers(times), trait.choice((443, 443, 80)), outcome=outcome)
    times = life.sometimes(trait.scale(20 * MINUTE, 5 * DAY) * life.slow)
    error = {"proto": ICMP, "source_port": 3, "outcome": Outcome.SILENT, "sent": trait.scale(28, 540)}
    peer = trait.choice((place.resolver, place.gateway, trait.server()))
    trait.choice((life.out, life.into))(times, peer, trait.choice((3, 3, 1)), **error)
    if trait.chance(0.3):
        times = life.sometimes(trait.scale(HOUR, 3 * DAY))
        life.into(
            times,
            life.servers(times, 3),
            life.rng.integers(*place.stack.ports, len(times)),
            outcome=Outcome.STRAY,
            source_port=trait.cloud_port(),
        )


def dead_endpoint(life: Life) -> None:
    """A cloud service that is often down, or gone for good, and a device that keeps trying."""
    trait = life.trait
    port, lookup = trait.cloud_port(), lookup_habit(trait)
    starts = life.every(trait.period(3 * MINUTE, 6 * HOUR))
    times = life.bursts(starts, trait.choice((1, 1, 2, 3, 6)), trait.period(2, 40), exact=True)[0]
    down = life.during_spells(times, trait.scale(10 * MINUTE, DAY), trait.choice((1, trait.uniform(0.2, 0.95))))
    peers = life.servers(times, 3)
    fail(life, times[down], peers[down], port, lookup=lookup, tries=trait.randint(1, 4))
    life.out(times[~down], peers[~down], port, lookup=lookup, **request(trait, port))


def blocked_service(life: Life) -> None:
    """A DNS or NTP server that the vendor built in, and that the network's firewall blocks."""
    trait = life.trait
    times = life.every(trait.period(20, 2 * HOUR) * life.slow)
    peers = public(life.rng.integers(trait.randint(1, 4), size=len(times)), trait.key())
    query = {"service": DNS, "sent": trait.randint(28, 90), "spread": 0}
    port, proto, details = trait.choices(
        ((53, UDP, query), (123, UDP, {"service": NTP, "sent": 48, "spread": 0}), (53, TCP, {}), (853, TCP, {})),
        (8, 6, 1, 1),
    )[0]
    fail(life, times, peers, port, proto, **details)


def telemetry(life: Life) -> None:
    """Datagrams that are never answered, by design."""
    trait = life.trait
    times = life.every(trait.period(62, 2 * HOUR) * life.slow)
    port, source = (
        trait.choice((514, 8125, 5683, trait.odd_port(), trait.odd_port())),
        trait.choice((-1, trait.odd_port())),
    )
    fail(life, times, life.servers(times, 4), port, UDP, source_port=source, lookup=lookup_habit(trait))


def name_checks(life: Life) -> None:
    """Names that are looked up on a timer and never used, with the odd spell of no answers."""
    trait, place = life.trait, life.place
    starts = life.every(trait.period(15, HOUR) * life.slow)
    times = life.bursts(starts, trait.count(1, 6), trait.scale(0.002, 2), exact=True)[0]
    loss = life.during_spells(times, trait.scale(5 * MINUTE, 3 * HOUR), trait.choice((0, 0, 0.03, 0.3)))
    sizes = {"sent": trait.randint(28, 90), "got": trait.randint(50, 400), "spread": trait.choice((0, 0.15))}
    resolver = trait.choice((place.resolver, place.resolver, trait.server()))
    life.out(times, resolver, 53, proto=UDP, service=DNS, loss=loss, **sizes)
