"""Hubs, servers and routers: devices whose job is to talk to many others."""

import numpy as np

from chameleon_trainer.simulate.addresses import BROADCAST, MDNS, SSDP, Floats, public, scramble
from chameleon_trainer.simulate.flows import DNS, ICMP, NONE, SIP, SNMP, SSH, TCP, UDP, Outcome
from chameleon_trainer.simulate.habits.basics import TIME_QUERY
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.makers import exchange, fail, ping, request, session, shout, upload
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE

PROBED_PORTS = (
    23,
    22,
    80,
    443,
    445,
    3389,
    8080,
    2323,
    5555,
    1433,
    81,
    8443,
    5900,
    3306,
    6379,
    21,
    25,
    7547,
    8291,
    2375,
)
PROBED_UDP_PORTS = (5060, 53, 123, 161, 1900, 389, 11211, 137, 19, 5683, 1434, 69)
_LOCAL_PORTS = (80, 80, 443, 8008, 8009, 8080, 554, 502, 1400, 6053, 8060, 9100, 631, 49152)


def poll_neighbours(life: Life) -> None:
    """Ask each device that it manages for its state, also those that were unplugged long ago."""
    trait, place = life.trait, life.place
    for _ in range(trait.count(1, 3)):
        polled = np.array(trait.sample(place.neighbours, trait.count(1, min(len(place.neighbours), 25))))
        starts = life.every(trait.period(10, 15 * MINUTE) * life.slow * len(polled) ** 0.5)
        times, _, turn = life.bursts(starts, len(polled), trait.scale(0.002, 1), exact=True)
        away = scramble(polled[turn] + times // trait.scale(HOUR, 30 * DAY) * 256) % 100 < trait.choice((0, 5, 15, 35))
        match trait.randrange(6):
            case 0:
                ping(life, times, polled[turn], loss=away)
            case 1:
                port, service = trait.choice(((161, SNMP), (5683, NONE), (trait.odd_port(), NONE)))
                exchange(life, times, polled[turn], port, UDP, loss=away, lookup=0, service=service)
            case _:
                port = trait.choice((*_LOCAL_PORTS, trait.odd_port(), trait.odd_port(), trait.odd_port()))
                exchange(life, times, polled[turn], port, loss=away, lookup=0, duration=trait.scale(0.005, 0.5))


def discover(life: Life, starts: Floats | None = None) -> None:
    """Search the LAN by multicast, and then ask the devices that answered to describe themselves."""
    trait, place = life.trait, life.place
    if starts is None:
        starts = life.sometimes(trait.scale(HOUR, 4 * DAY), waking=True)
    for group, port in trait.sample(((SSDP, 1900), (MDNS, 5353), (BROADCAST, trait.odd_port()), (SSDP, 3702)), 2):
        shout(life, starts, group, port, service=DNS if port == 5353 else NONE)
    found = np.array(trait.sample(place.neighbours, trait.count(1, min(len(place.neighbours), 20))))
    times, _, turn = life.bursts(starts + 0.2, len(found), trait.scale(0.01, 0.6), exact=True)
    ports = life.rng.integers(*place.stack.ports, len(starts))[np.arange(len(times)) // len(found)]
    life.into(
        times, found[turn], ports, proto=UDP, outcome=Outcome.SILENT, source_port=1900, sent=trait.scale(250, 900)
    )
    one_port = trait.chance(0.5)
    ports = np.take(_LOCAL_PORTS, scramble(found[turn] * (not one_port), trait.key()) % len(_LOCAL_PORTS))
    closed = scramble(found[turn], trait.key()) % 100 < trait.choice((0, 0, 10, 25))
    life.out(times + 0.5, found[turn], ports, **request(trait, 80) | {"outcome": np.where(closed, Outcome.REFUSED, 0)})


def answer_queries(life: Life) -> Floats:
    """Be the LAN's DNS server. Returns when a query could not be answered from the cache."""
    trait = life.trait
    starts = life.sometimes(trait.scale(20, 600), waking=True)
    times, burst, _ = life.bursts(starts, trait.scale(1, 8), trait.scale(0.01, 1))
    clients = life.pick(life.place.neighbours[: trait.count(2, 12)], len(starts))[burst]
    life.into(times, clients, 53, proto=UDP, service=DNS, sent=42, got=120, spread=0.3, duration=0.01)
    return np.sort(times[life.rng.random(len(times)) < trait.uniform(0.2, 0.8)])


def forward_queries(life: Life) -> None:
    times = answer_queries(life) + 0.001
    upstream = public(life.rng.integers(life.trait.randint(1, 3), size=len(times)), life.trait.key())
    life.out(times, upstream, 53, proto=UDP, service=DNS, sent=48, got=140, spread=0.35, loss=0.005)


def resolve_recursively(life: Life) -> None:
    """Walk from the root servers down: thousands of peers on one port, of which some never answer."""
    trait = life.trait
    times = life.bursts(answer_queries(life) + 0.001, trait.scale(1.5, 6), 0.04)[0]
    peers = public(life.favourites(len(times), trait.scale(2000, 100000)), trait.key())
    proto = np.where(life.rng.random(len(times)) < trait.scale(0.003, 0.06), TCP, UDP)
    lame = scramble(peers) % 100 < trait.scale(1, 12)
    life.out(times, peers, 53, proto=proto, service=DNS, sent=52, got=420, spread=0.35, loss=lame)


def back_up(life: Life) -> None:
    trait = life.trait
    times = life.bursts(life.nightly(), trait.choice((1, trait.scale(1, 200))), trait.scale(2, 60))[0]
    port = trait.choice((443, 443, 443, 22, 873, trait.odd_port()))
    upload(life, times, life.servers(times, 30), port, trait.scale(2e6, 2e9), got=trait.scale(5e3, 2e6))


def serve_files(life: Life) -> None:
    trait = life.trait
    for port in trait.sample((445, 2049, 548, 443, 5001, 32400, 554, 22), trait.randint(1, 3)):
        size = trait.scale(1, 2 if port == 22 else 12)
        times = life.bursts(life.sometimes(trait.scale(20 * MINUTE, DAY), waking=True), size, 10)[0]
        sizes = {
            "sent": trait.scale(2e3, 2e7),
            "got": trait.scale(2e3, 5e7),
            "duration": trait.scale(1, 600),
            "spread": 1.5,
        }
        life.into(times, life.pick(life.place.neighbours[:5], len(times)), port, **request(trait, port) | sizes)


def serve_public(life: Life) -> None:
    """A web site, or a member of the NTP pool."""
    trait = life.trait
    starts = life.sometimes(trait.scale(5, HOUR) * life.slow)
    clients = public(life.favourites(len(starts), 1e6), trait.key())
    if trait.chance(0.2):
        life.into(starts, clients, 123, **TIME_QUERY)
        return
    times, visit, _ = life.bursts(starts, trait.scale(1, 6), 0.5)
    port = trait.choice((443, 443, 80, trait.cloud_port()))
    life.into(times, clients[visit], port, **request(trait, port) | {"got": trait.scale(2e3, 3e5), "spread": 1.3})


def background_scans(life: Life) -> None:
    """What the internet does to any reachable address. It is no incident, so these rows are harmless."""
    trait, rng = life.trait, life.rng
    forwarded = life.place.me >> 24 in (10, 172, 192) and life.place.me != life.place.gateway
    serving = trait.sample(PROBED_PORTS[:8], trait.randint(int(forwarded), 3))
    closed = trait.choice((Outcome.PROBE, Outcome.PROBE, Outcome.REFUSED))
    times = life.sometimes(trait.scale(4, 90) * life.slow * (10 if forwarded else 1))
    count = len(times)
    known = np.take(PROBED_PORTS, life.favourites(count, len(PROBED_PORTS) + 1) - 1)
    ports = (
        life.pick(serving, count)
        if forwarded
        else np.where(rng.random(count) < 0.4, known, rng.integers(1, 65536, count))
    )
    outcome = np.where(np.isin(ports, serving), life.pick((0, 4, 4, 5, 6), count), closed)
    scanners = public(life.favourites(count, 1e7), trait.key())
    life.into(
        times,
        scanners,
        ports,
        outcome=outcome,
        sent=90,
        got=400,
        spread=1,
        duration=(outcome == 0) * 2,
        style=scanners % 4096,
    )
    for port in serving:  # someone guesses passwords or paths for a while
        starts = life.sometimes(trait.scale(30 * MINUTE, DAY) * life.slow)
        times, visit, _ = life.bursts(starts, trait.scale(3, 150), trait.scale(0.5, 60))
        login = {"service": SSH, "sent": 1200, "got": 2000, "duration": 3} if port == 22 else {}
        life.into(times, life.strangers(len(starts))[visit], port, **request(trait, port) | login)
    if forwarded:
        return
    times = life.sometimes(trait.scale(60, 900) * life.slow)
    ports, peers = life.pick(PROBED_UDP_PORTS, len(times)), life.strangers(len(times))
    service = np.where(ports == 5060, SIP, np.where(ports == 53, DNS, NONE))
    life.into(times, peers, ports, proto=UDP, outcome=Outcome.SILENT, sent=80, spread=0.9, service=service)
    if closed == Outcome.REFUSED:
        life.out(times, peers, 3, proto=ICMP, source_port=3, outcome=Outcome.SILENT, sent=108, spread=0.5)
    times = life.sometimes(trait.scale(60, HOUR) * life.slow)
    life.into(
        times, life.strangers(len(times)), 0, proto=ICMP, source_port=8, sent=32, got=32, loss=trait.choice((0, 1))
    )
    times = life.sometimes(trait.scale(300, 6 * HOUR))  # answers to packets that someone else sent in its name
    life.out(times, life.strangers(len(times)), life.pick((80, 443, 22, 53), len(times)), outcome=Outcome.FLIPPED)
    starts = life.sometimes(trait.scale(3 * HOUR, 3 * DAY) * life.slow)
    times, visit, _ = life.bursts(starts, trait.scale(10, 300), trait.scale(0.05, 30))
    life.into(times, life.strangers(len(starts))[visit], rng.integers(1, 65536, len(times)), outcome=closed)


def keep_tunnel(life: Life) -> None:
    trait = life.trait
    port, proto = trait.choice(((51820, UDP), (1194, UDP), (4500, UDP), (443, TCP), (trait.odd_port(), UDP)))
    session(life, port, trait.scale(5 * MINUTE, DAY), proto, 3, sent=trait.scale(2e4, 3e8), got=trait.scale(2e4, 3e8))


def probe_peers(life: Life) -> None:
    """A mesh VPN keeps trying every address at which it ever saw each of its peers."""
    trait = life.trait
    starts = life.every(trait.period(61, 20 * MINUTE) * life.slow)
    times, _, turn = life.bursts(starts, trait.count(1, 12), trait.scale(0.001, 1), exact=True)
    seen = scramble(turn + 16 * (times // trait.scale(3 * HOUR, 30 * DAY)), trait.key())
    port = trait.choice((51820, 41641, 9993, trait.odd_port()))
    peers = np.where(seen % 4 == 0, 0xC0A80000 + (seen >> 8) % 4096, public(seen))
    ports, up = np.where(seen % 3 == 0, 1024 + seen % 60000, port), (seen >> 4) % 100 < trait.choice((0, 30, 60))
    count = trait.count(1, 12)
    fail(
        life,
        times,
        peers,
        ports,
        UDP,
        outcome=np.where(up, 0, Outcome.SILENT),
        source_port=port,
        packets=count,
        sent=count * trait.scale(30, 150),
        got=count * 90,
        duration=(count - 1) * 5,
    )
