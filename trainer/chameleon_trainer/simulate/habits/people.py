"""What laptops and phones do, with someone at them or not."""

import numpy as np

from chameleon_trainer.simulate.addresses import INTERNET6, Floats, public, scramble
from chameleon_trainer.simulate.flows import HTTP, NONE, QUIC, TCP, TLS, UDP, Outcome
from chameleon_trainer.simulate.habits.basics import global_address, join_network
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.makers import download, exchange, upload
from chameleon_trainer.simulate.traits import CLOUD_PORTS, DAY, HOUR, MINUTE


def browse(life: Life, sittings: Floats | None = None) -> None:
    """Sittings of several pages, each of which opens connections to many servers at once."""
    trait, place, rng = life.trait, life.place, life.rng
    if sittings is None:
        sittings = life.sometimes(trait.scale(30 * MINUTE, 8 * HOUR), waking=True)
    pages = life.bursts(sittings, trait.scale(2, 20), trait.scale(10, 120))[0]
    times = life.bursts(np.sort(pages), trait.scale(3, 30), trait.scale(0.02, 0.4))[0]
    server = public(life.favourites(len(times), trait.scale(500, 50000)), trait.key())
    nature = scramble(server) % 1000
    server = np.where(nature % 2, server, public(nature % 60, trait.key()) & ~0xFFFF | server & 0xFFFF)  # big hosters
    brief = nature % 13 < trait.randint(1, 8)  # trackers and adverts: one small request, and the connection is closed
    quic, plain, odd = nature < trait.choice((0, 150, 400)), nature > trait.uniform(850, 985), nature % 197 == 0
    six = (nature % 3 == 0) & (trait.chance(0.25) and place.tap.marks)
    dead = nature % 101 < trait.choice((0, 1, 2, 8))
    unused = rng.random(len(times)) < 0.04
    life.add(
        times,
        np.where(six, global_address(place.me), place.me),
        np.where(six, INTERNET6 | server, server),
        np.where(odd, np.take(CLOUD_PORTS, nature % len(CLOUD_PORTS)), np.where(plain, 80, 443)),
        proto=np.where(quic, UDP, TCP),
        service=np.where(quic, trait.choice((QUIC, NONE)), np.where(plain, HTTP, TLS)),
        sent=np.where(unused & ~quic, 0, 500 + rng.lognormal(7 - brief / 2, np.where(brief, 0.5, 1.2))),
        got=np.where(unused & ~quic, 0, 200 + rng.lognormal(9 - brief, np.where(brief, 0.6, 1.9))),
        duration=np.minimum(rng.lognormal(2 - 4 * brief, 2), 1800),
        loss=dead | (quic & trait.chance(0.08)),
        style=nature,
        lookup=trait.uniform(0.3, 1),
    )


def use_web_apps(life: Life) -> None:
    """A long stay on one site that closes each connection at once, so that every click opens several."""
    trait = life.trait
    sittings = life.sometimes(trait.scale(2 * HOUR, 3 * DAY), waking=True)
    clicks, sitting, _ = life.bursts(sittings, trait.scale(2, 40), trait.scale(5, 90))
    times, click, _ = life.bursts(clicks, trait.scale(1, 12), trait.scale(0.01, 0.5))
    peers = public(life.favourites(len(sittings), 40), trait.key())[sitting[click]]
    exchange(life, times, peers, trait.choice((443, 443, 443, 80)), spread=trait.scale(0.05, 1), lookup=0.05)


def use_neighbours(life: Life) -> None:
    """The apps of other devices, a printer, a file server, now and then a shell."""
    trait = life.trait
    for _ in range(trait.count(1, 6)):
        port = trait.choice((80, 80, 443, 554, 8008, 8080, 9100, 631, 445, 22, trait.odd_port(), trait.odd_port()))
        login, peer = port in (22, 445), trait.choice(life.place.neighbours)
        if not login and trait.chance(0.2):
            times = life.every(trait.period(10, 15 * MINUTE) * life.slow)
        else:
            visits = life.sometimes(trait.scale(HOUR, 4 * DAY), waking=True)
            times = life.bursts(visits, trait.scale(1, 4 if login else 60), trait.scale(0.1, 10))[0]
        away = life.during_spells(times, trait.scale(10 * MINUTE, DAY), trait.choice((0, 0, 0.1, 0.4)))
        files = {"sent": trait.scale(3e3, 2e7), "got": trait.scale(3e3, 5e7), "spread": 1.5} if login else {}
        proto = UDP if port > 9100 and trait.chance(0.4) else TCP
        exchange(life, times, peer, port, proto, loss=away + trait.scale(0.001, 0.15), lookup=0, **files)


def background_apps(life: Life) -> None:
    """Mail, chat and sync clients, which fall silent while the machine sleeps."""
    trait = life.trait
    nap, awake = trait.scale(20 * MINUTE, 8 * HOUR), trait.choice((1, trait.uniform(0.2, 0.8)))
    key = trait.key()
    for _ in range(trait.count(2, 8)):
        times = life.every(trait.period(30, 2 * HOUR) * life.slow)
        times = times[scramble(times // nap, key) < awake * 2**32]
        exchange(life, times, life.servers(times), trait.choice((443, 443, 443, 80, 993, trait.cloud_port())))
    times = life.every(nap, 0)
    times = times[scramble(times // nap, key) < awake * 2**31]
    join_network(life, times)
    times = life.bursts(times + 2, trait.scale(3, 30), 0.2)[0]  # on waking, sockets turn out to be dead
    life.out(
        times, life.servers(times, 200), 443, outcome=trait.choice((Outcome.STRAY, Outcome.MIDSTREAM)), sent=39, got=24
    )


def sync_files(life: Life) -> None:
    trait = life.trait
    for move, size in ((upload, trait.scale(3e5, 1e8)), (download, trait.scale(1e6, 5e8))):
        starts = life.sometimes(trait.scale(3 * HOUR, 4 * DAY), waking=True)
        times = life.bursts(starts, trait.scale(1, 15), trait.scale(0.5, 30))[0]
        move(life, times, life.servers(times), trait.choice((443, 443, 443, 80)) if move is download else 443, size)


def share_files(life: Life) -> None:
    """BitTorrent: hundreds of peers, each on a port of its own, and half of them gone."""
    trait, rng = life.trait, life.rng
    starts, listening, key = life.sometimes(trait.scale(8 * HOUR, 4 * DAY), waking=True), trait.odd_port(), trait.key()
    for proto in (UDP, TCP):
        times, swarm, _ = life.bursts(starts, trait.scale(40, 1200), trait.scale(0.2, 8))
        peers = public(
            rng.integers(trait.count(200, 4000), size=len(times)) + starts[swarm].astype(np.int64) * 4096, key
        )
        nature = scramble(peers)
        ports = np.where(nature % 6 == 0, np.where(nature % 4 == 0, 51413, 6881), 1024 + (nature >> 4) % 64000)
        gone = (nature >> 8) % 100 < trait.uniform(30, 70)
        outcome = np.where(gone, np.where(nature % 5 == 0, Outcome.REFUSED, Outcome.SILENT), Outcome.ANSWERED)
        size = np.where(gone | (rng.random(len(times)) < 0.85), 200, rng.lognormal(13, 2, len(times)))
        sizes = {"sent": 100 + size * trait.scale(0.02, 0.5), "got": size, "duration": (size > 200) * 90, "spread": 0.4}
        life.out(
            times, peers, ports, proto=proto, outcome=outcome, source_port=listening if proto == UDP else -1, **sizes
        )
    times = life.bursts(starts + 30, trait.scale(2, 100), 20)[0]
    life.into(times, life.strangers(len(times)), listening, proto=UDP, sent=100, got=300, loss=0.3, spread=0.5)


def work_remotely(life: Life) -> None:
    """SSH, remote desktop or a file share, to the few machines that someone looks after."""
    trait = life.trait
    starts = life.sometimes(trait.scale(2 * HOUR, 3 * DAY), waking=True)
    times = life.bursts(starts, trait.scale(1, 4), trait.scale(20, 600))[0]
    port = trait.choice((22, 22, 22, 445, 3389, 5900))
    peers = (
        life.pick(life.place.neighbours[:2], len(times)) if port != 22 or trait.chance(0.4) else life.servers(times, 3)
    )
    sizes = {"sent": trait.scale(4e3, 2e5), "got": trait.scale(5e3, 2e6), "duration": trait.scale(2, 900)}
    exchange(life, times, peers, port, TCP, spread=1.2, lookup=0.3, **sizes)
