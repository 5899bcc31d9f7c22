"""How devices talk to their makers' services."""

import numpy as np

from chameleon_trainer.simulate.addresses import Floats, Ints, public
from chameleon_trainer.simulate.flows import ICMP, NONE, QUIC, TCP, UDP, Outcome
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.makers import (
    download,
    exchange,
    fail,
    idle_session,
    lookup_habit,
    ping,
    request,
    session,
    upload,
)
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE


def stay_connected(life: Life) -> None:
    trait = life.trait
    port = trait.choice((443, 8883, trait.cloud_port(), trait.cloud_port()))
    if trait.chance(0.35):
        peer = trait.server()
        idle_session(life, port, peer)
        exchange(life, life.every(trait.scale(6 * HOUR, 10 * DAY), 0.8), peer, port, outcome=Outcome.LASTING)
    else:
        loss = trait.choice((0, 0, 0.05, 0.3))
        session(life, port, trait.scale(10 * MINUTE, 2 * DAY), UDP if trait.chance(0.12) else TCP, loss=loss)


def reconnect(life: Life) -> None:
    """A client with no back-off: when its session drops, it tries every few seconds until the server takes it again."""
    trait = life.trait
    lasting, pause = trait.scale(HOUR, 2 * DAY), trait.period(1, 20)
    drops = life.sometimes(lasting)
    times, drop, _ = life.bursts(drops, trait.scale(2, 40), pause)
    peers, port, lookup = life.servers(drops, 3), trait.cloud_port(), lookup_habit(trait)
    fail(life, times, peers[drop], port, tries=trait.randint(1, 3), lookup=lookup)
    begins = np.minimum(np.append(np.maximum(drops[:1] - lasting, life.since), drops[:-1] + 2 * MINUTE), drops)
    exchange(life, begins, peers, port, duration=drops - begins, spread=0, lookup=lookup)


def report(life: Life, quickest: float = 30, slowest: float = 6 * HOUR) -> None:
    trait = life.trait
    times = life.every(trait.period(quickest, slowest) * life.slow)
    udp = trait.chance(0.12)
    port = trait.choice((5683, 5684, trait.odd_port())) if udp else trait.cloud_port()
    loss = life.during_spells(times, trait.scale(2 * MINUTE, HOUR), trait.choice((0, 0, 0.005, 0.04)))
    exchange(life, times, life.servers(times), port, UDP if udp else TCP, loss=loss)


def report_rarely(life: Life) -> None:
    report(life, HOUR, DAY)


def events(life: Life) -> None:
    """Someone presses a button, opens a door or speaks."""
    trait = life.trait
    starts = life.sometimes(trait.scale(15 * MINUTE, 2 * DAY), waking=True)
    for _ in range(trait.count(1, 3)):
        times = life.bursts(starts, trait.scale(1, 6), trait.scale(0.1, 10))[0]
        exchange(
            life, times, life.servers(times), trait.choice((443, trait.cloud_port())), spread=trait.scale(0.05, 1.2)
        )


def check_for_updates(life: Life) -> None:
    trait = life.trait
    starts = life.nightly() if trait.chance(0.5) else life.every(trait.scale(4 * HOUR, 7 * DAY))
    times = life.bursts(starts, trait.count(1, 5), trait.scale(0.2, 5), exact=True)[0]
    download(life, times, life.servers(times), trait.choice((443, 443, 80)), trait.scale(500, 3e5))


def check_connectivity(life: Life) -> None:
    trait = life.trait
    times = life.every(trait.period(5, 10 * MINUTE) * life.slow)
    empty = {"sent": 0, "got": 0} if trait.chance(0.3) else {}
    peers, port = life.servers(times, 100), trait.choice((80, 80, 443))
    exchange(life, times, peers, port, **empty)
    if trait.chance(0.25):
        life.out(times + trait.scale(6, 400), peers, port, outcome=Outcome.STRAY)


def ping_around(life: Life) -> None:
    trait = life.trait
    times = life.every(trait.period(61, 30 * MINUTE) * life.slow)
    peers: list[int | Ints] = [life.place.gateway, trait.server(), life.servers(times, 8)]
    for peer in trait.sample(peers, trait.randint(1, 2)):
        ping(life, times, peer, loss=trait.choice((0, 0, 0.02, 1)))


def find_nearest_region(life: Life) -> None:
    """Time the round trip to each of a service's sites."""
    trait = life.trait
    starts = life.every(trait.scale(2 * HOUR, 3 * DAY))
    times, _, site = life.bursts(starts, trait.count(4, 30), trait.scale(0.002, 0.5), exact=True)
    peers, loss = public(site, trait.key()), trait.uniform(0, 0.25)
    if trait.chance(0.4):
        ping(life, times, peers, loss=loss)
    else:
        exchange(life, times, peers, *trait.choice(((443, TCP), (3478, UDP), (trait.odd_port(), UDP))), loss=loss)


def trace_route(life: Life) -> None:
    """Datagrams to one server on a row of ports, and an ICMP error from each router on the way."""
    trait = life.trait
    starts = life.sometimes(trait.scale(6 * HOUR, 5 * DAY))
    probes = trait.choice((1, 3))
    times, _, turn = life.bursts(starts, probes * trait.randint(6, 20), trait.scale(0.005, 1), exact=True)
    fail(life, times, trait.server(), 33434 + turn, UDP, sent=32, spread=0)
    expired = {"proto": ICMP, "source_port": 11, "outcome": Outcome.SILENT, "sent": 68 * probes, "packets": probes}
    life.into(times[turn % probes == 0] + 0.01, public(turn[turn % probes == 0], trait.key()), 0, **expired)


def measure_speed(life: Life) -> None:
    trait = life.trait
    starts = life.every(trait.scale(6 * HOUR, 7 * DAY), 0.5)
    times = life.bursts(starts, trait.randint(1, 8), 0.05, exact=True)[0]
    peers, port = life.servers(times, 5), trait.choice((443, 443, 8080, 80))
    download(life, times, peers, port, trait.scale(2e6, 1e8))
    upload(life, times + 15, peers, port, trait.scale(1e6, 3e7))


def upload_clips(life: Life) -> None:
    trait = life.trait
    starts = (
        life.sometimes(trait.scale(5 * MINUTE, DAY), waking=True)
        if trait.chance(0.85)
        else life.every(trait.period(20, 900))
    )
    times = life.bursts(starts, trait.scale(1, 5), trait.scale(3, 60))[0]
    port = trait.choice((443, 443, 443, trait.cloud_port()))
    upload(life, times, life.servers(times, 100), port, trait.scale(6e4, 2e7), duration=trait.scale(0.5, 60))


def rendezvous(life: Life) -> None:
    """A camera tells a few peer-to-peer servers where it is. Often one of them is gone."""
    trait = life.trait
    starts = life.every(trait.period(61, 30 * MINUTE) * life.slow)
    times, _, server = life.bursts(starts, trait.randint(2, 6), trait.scale(0.001, 0.1), exact=True)
    port, source = trait.choice((3478, trait.odd_port(), trait.odd_port())), trait.choice((-1, trait.odd_port()))
    loss = (server < trait.choice((0, 0, 1, 2))) + 0.01
    exchange(life, times, public(server, trait.key()), port, UDP, loss=loss, source_port=source, lookup=0.05)


def live_view(life: Life, visits: Floats | None = None) -> None:
    """Someone watches or calls from away: STUN, probes to open the NAT, then a stream, direct or by a relay."""
    trait = life.trait
    if visits is None:
        visits = life.sometimes(trait.scale(3 * HOUR, 5 * DAY), waking=True)
    times, _, server = life.bursts(visits, trait.randint(1, 5), 0.05, exact=True)
    stun = trait.choice((3478, 3478, 19302, trait.odd_port()))
    exchange(
        life, times, public(server, trait.key()), stun, UDP, packets=trait.randint(1, 4), loss=trait.choice((0, 0.2))
    )
    viewers = public(life.favourites(len(visits), 30), trait.key())
    if trait.chance(0.6):
        times, visit, _ = life.bursts(visits + 0.3, trait.scale(1, 8), 0.05)
        peers = np.where(life.rng.random(len(times)) < 0.6, viewers[visit], 0xC0A80000 + viewers[visit] % 1024)
        ports = life.rng.integers(1024, 65536, len(times))
        fail(life, times, peers, ports, UDP, packets=trait.randint(1, 12), duration=trait.scale(0.1, 8))
    seconds = trait.scale(10, 900) * life.rng.lognormal(0, 0.7, len(visits))
    sent = seconds * trait.scale(1e3, 3e5)
    stream = {"sent": sent, "got": sent * trait.scale(0.005, 1.2), "duration": seconds, "spread": 0.1}
    if trait.chance(0.35):
        life.out(visits + 1, viewers, life.rng.integers(1024, 65536, len(visits)), proto=UDP, **stream)
    else:
        port = trait.choice((443, 1935, stun, trait.odd_port(), trait.odd_port()))
        exchange(life, visits + 1, life.servers(visits), port, trait.choice((TCP, TCP, UDP)), **stream)


def stream_media(life: Life) -> None:
    """Music or video from content networks, with the calls for menus, pictures and adverts around it."""
    trait = life.trait
    starts = life.sometimes(trait.scale(2 * HOUR, 2 * DAY), waking=True)
    times = life.bursts(starts, trait.scale(4, 100), trait.scale(4, 200))[0]
    quic = {"proto": UDP, "service": trait.choice((QUIC, NONE))} if trait.chance(0.25) else {}
    peers, size = life.servers(times, 200), trait.scale(2e5, 8e7)
    download(life, times, peers, trait.choice((443, 443, 443, 80)), size, duration=trait.scale(2, 200), **quic)
    times = life.bursts(starts, trait.scale(4, 80), trait.scale(0.1, 5))[0]
    peers = public(life.favourites(len(times), trait.scale(20, 2000)), trait.key())
    blocked = peers % 100 < trait.choice((0, 0, 3, 15))
    life.out(times, peers, 443, **request(trait, 443) | {"spread": 1.1, "lookup": 0.7, "loss": blocked})
