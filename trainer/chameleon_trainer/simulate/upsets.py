"""Harmless changes in a device's life that look alarming. Each works on any rows, simulated or recorded."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chameleon_sensor.read.block import Proto, Rows
from chameleon_sensor.records.address import IPV4_PREFIX
from chameleon_trainer.simulate.addresses import Flags, Floats, ipv4, is_at, is_public, public, scramble
from chameleon_trainer.simulate.flows import DNS, ICMP, SERVICES, TCP, UDP, Outcome
from chameleon_trainer.simulate.habits import basics, cloud, people, serving
from chameleon_trainer.simulate.habits.setup import boot, set_up
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.life import Life, Window
from chameleon_trainer.simulate.makers import download, exchange, fail, lookup_habit, ping, upload
from chameleon_trainer.simulate.order import ended, merge, select, stop_at
from chameleon_trainer.simulate.render import render
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE, Traits, new_seed

# An upset notes new flows in the life, and returns what is left of the host's rows.
Upset = Callable[[Life, Host], Rows]

RECENT_ROWS = 300  # before an upset, which show the servers that the device is using
_MOST_EVENTS = 1500  # of one repeated thing, so that an upset does not outweigh a small host


def _between(rows: Rows, start: float, length: float) -> Flags:
    inside: Flags = (rows["ts"] >= start) & (rows["ts"] < start + length)
    return inside


def _outbound(host: Host) -> Flags:
    return is_at(host.rows, "orig", host.address) & is_public(ipv4(host.rows, "resp"))


def _retries(life: Life) -> Floats:
    """A fixed pause, or one that doubles up to a limit."""
    trait = life.trait
    pause = trait.period(3, 5 * MINUTE)
    quick = [life.once(pause * (2.0**step - 1) / 32) for step in range(5 * trait.chance(0.4))]
    return np.concatenate((*quick, life.stage(pause if quick else 0).every(pause)))


def sever(host: Host, name: str, onset: float) -> Rows:
    """The host's rows, once an upset has ended its sessions with the internet, if it is one that does."""
    if name not in ("outage", "server-down"):
        return host.rows
    broken = (host.rows["ts"] < onset) & (ended(host.rows) > onset)
    if not broken.any():
        return host.rows
    broken &= _outbound(host)
    return merge(select(host.rows, ~broken), stop_at(select(host.rows, broken), onset, grace=0))


def _cut_off(life: Life, host: Host, cut: Flags, outcome: Outcome) -> Rows:
    """Make the chosen rows fail."""
    rows = select(host.rows, cut)
    tcp, book = rows["proto"] == Proto.TCP, life.place.book
    service = sum((rows["service"] == name.encode()) * number for number, name in enumerate(SERVICES[:3]))
    sent = np.minimum(np.maximum(rows["orig_ip_bytes"] / np.maximum(rows["orig_pkts"], 1) - 28, 1), 1200)
    details = {"proto": rows["proto"], "source_port": rows["orig_p"], "service": service, "sent": sent, "spread": 0}
    ends = book.numbers(rows, "orig"), book.numbers(rows, "resp")
    life.add(rows["ts"], *ends, rows["resp_p"], outcome=np.where(tcp, outcome, Outcome.SILENT), **details)
    return select(host.rows, ~cut)


def outage(life: Life, host: Host) -> Rows:
    """The uplink is down. The device retries, checks what else it can reach, and starts afresh afterwards."""
    trait, place, rows = life.trait, life.place, host.rows
    length = trait.scale(3 * MINUTE, 10 * HOUR)  # the first draw, so that one seed gives a whole site one outage
    dns_fails, outcome = trait.chance(0.5), Outcome.REFUSED if trait.chance(0.12) else Outcome.SILENT
    trait.seed(trait.key() + place.me)
    down = life.stage(length=length)
    cut = _outbound(host) | (dns_fails & (rows["resp_p"] == 53) & is_at(rows, "orig", host.address))
    visited = is_at(rows, "resp", host.address) & is_public(ipv4(rows, "orig")) & _between(rows, life.since, length)
    kept = select(rows, ~visited)
    kept = _cut_off(life, replace(host, rows=kept), (cut & _between(rows, life.since, length))[~visited], outcome)
    lookup = lookup_habit(trait) * (not dns_fails and place.resolver >> 8 == place.net >> 8)
    for peer, port in life.place.clouds[: trait.choice((0, 1, 1, 1, 1, 2, 4))]:
        times = _retries(down)
        life.out(times, peer, port, outcome=outcome, lookup=lookup)
        if trait.chance(0.15):
            life.into(times + 0.01, place.gateway, 0, proto=ICMP, source_port=3, outcome=Outcome.SILENT, sent=68)
    if dns_fails:
        times = _retries(down)
        resolvers = life.pick(
            [place.resolver, *(trait.server() for _ in range(trait.choice((0, 0, 1, 2))))], len(times)
        )
        life.out(times, resolvers, 53, proto=UDP, service=DNS, sent=trait.randint(28, 70), loss=1, spread=0)
    if trait.chance(0.25):
        peer = trait.choice((place.gateway, trait.server()))
        ping(life, down.every(trait.period(61, 10 * MINUTE)), peer, loss=peer != place.gateway)
    if trait.chance(0.2):
        basics.join_network(life, down.every(trait.period(MINUTE, 20 * MINUTE)))
    if trait.chance(0.5):
        boot(life, life.once(length))
    return kept


def server_down(life: Life, host: Host) -> Rows:
    """One of the device's services fails, while everything else works."""
    trait, rows = life.trait, host.rows
    length, outcome = (
        trait.scale(5 * MINUTE, 12 * HOUR),
        trait.choice((Outcome.SILENT, Outcome.SILENT, Outcome.REFUSED)),
    )
    for peer, port in life.place.clouds[:1]:
        fail(life, _retries(life.stage(length=length)), peer, port, outcome=outcome, lookup=lookup_habit(trait))
        cut = _outbound(host) & (ipv4(rows, "resp") == peer) & _between(rows, life.since, length)
        return _cut_off(life, host, cut, outcome)
    return rows


def moved_servers(life: Life, host: Host) -> Rows:
    """Some or all of the device's servers answer at new addresses. It may try the old one a few times first."""
    trait, rows = life.trait, host.rows.take(np.arange(len(host.rows)))
    share, key, keep = trait.choice((1, 1, trait.uniform(0.3, 1))), trait.key(), trait.choice((0, 0, 0, 0xFFFF0000))
    for side, other in (("resp", "orig"), ("orig", "resp")):
        old = ipv4(rows, side)
        moved = is_at(rows, other, host.address) & is_public(old) & (rows["ts"] >= life.since)
        moved &= scramble(old, key) < share * 2**32
        rows[f"{side}_lo"][moved] = IPV4_PREFIX | old[moved] & keep | public(old[moved], key) & ~keep
    for peer, port in life.place.clouds[: trait.chance(0.3)]:
        fail(life, life.bursts(life.once(), trait.scale(1, 8), trait.scale(3, 60))[0], peer, port)
    return rows


def _restart(life: Life, host: Host, after: float) -> Rows:
    pause = life.trait.scale(15, 10 * MINUTE)
    boot(life, life.once(after + pause))
    off = is_at(host.rows, "orig", host.address) & _between(host.rows, life.since + after, pause)
    return select(host.rows, ~off)


def reboot(life: Life, host: Host) -> Rows:
    if life.trait.chance(0.25):  # a loose plug, or a crash loop
        boot(
            life,
            life.stage(length=life.trait.scale(10 * MINUTE, 2 * HOUR)).every(life.trait.scale(2 * MINUTE, 20 * MINUTE)),
        )
    return _restart(life, host, 0)


def firmware_update(life: Life, host: Host) -> Rows:
    """A large download, whole or in parts. The device may then restart, and may call a service that is new."""
    trait = life.trait
    parts, pause = trait.choice((1, trait.count(2, 12), trait.count(2, 120))), trait.scale(0.5, 60)
    times = life.bursts(life.once(2), parts, pause, exact=True)[0]
    if trait.chance(0.5):
        exchange(life, life.once(), trait.server(), 443)
    port = trait.choice((443, 443, 443, 80, 80, trait.cloud_port()))
    download(
        life, times, life.servers(times, 4), port, trait.scale(5e5, 6e8) / parts**0.7, duration=pause * trait.random()
    )
    if trait.chance(0.25):
        cloud.report(life.stage(parts * pause + 300), 5 * MINUTE)
    return _restart(life, host, parts * pause + 30) if trait.chance(0.6) else host.rows


def factory_reset(life: Life, host: Host) -> Rows:
    set_up(life, life.once())
    return host.rows


def _occasions(life: Life) -> Floats:
    """A first time, a few more soon after while it is new, and perhaps a habit."""
    trait = life.trait
    times = [life.bursts(life.once(), trait.count(1, 6), trait.scale(MINUTE, 2 * HOUR))[0]]
    if trait.chance(0.5):
        times.append(life.sometimes(trait.scale(3 * HOUR, 3 * DAY), waking=True))
    return np.sort(np.concatenate(times))


def discovery(life: Life, host: Host) -> Rows:
    serving.discover(life, _occasions(life))
    return host.rows


def remote_use(life: Life, host: Host) -> Rows:
    cloud.live_view(life, _occasions(life))
    return host.rows


def new_feature(life: Life, host: Host) -> Rows:
    """The owner turns something on: a service that the device had never used."""
    trait = life.trait
    times = life.bursts(life.once(), trait.scale(1, 6), trait.scale(0.3, 10))[0]
    exchange(life, times, life.servers(times, 6), 443, lookup=1)
    match trait.randrange(4):
        case 0:
            times = life.every(trait.period(5 * MINUTE, 6 * HOUR))
            exchange(
                life, times, life.servers(times), trait.choice((443, trait.cloud_port())), lookup=trait.choice((1, 0.4))
            )
        case 1:
            trait.choice((cloud.stay_connected, cloud.stream_media, cloud.events, cloud.find_nearest_region))(life)
        case 2:
            trait.choice((basics.clock, basics.announce, basics.used_locally, serving.poll_neighbours))(life)
        case _:
            times = _occasions(life)
            upload(life, times, life.servers(times), 443, trait.scale(3e4, 1e7), lookup=1, proto=TCP)
    return host.rows


def heavy_use(life: Life, host: Host) -> Rows:
    """A party, or a child at the buttons: many more calls to the usual servers. On a busy host, much browsing."""
    trait = life.trait
    for peer, port in life.place.clouds[: trait.randint(1, 3)]:
        times = life.bursts(life.once(), trait.scale(5, 80), trait.scale(1, 60))[0]
        exchange(life, times, peer, port, spread=trait.scale(0.05, 1))
    if host.kind in ("laptop", "phone", "tv"):
        people.browse(life, _occasions(life))
    return host.rows


_UPSETS: dict[str, tuple[Upset, float]] = {
    "outage": (outage, 6),
    "server-down": (server_down, 2),
    "moved-servers": (moved_servers, 4),
    "firmware-update": (firmware_update, 3),
    "reboot": (reboot, 2),
    "factory-reset": (factory_reset, 0.7),
    "discovery": (discovery, 1.5),
    "remote-use": (remote_use, 3.5),
    "new-feature": (new_feature, 2.5),
    "heavy-use": (heavy_use, 1),
}
UPSETS = tuple(_UPSETS)


def draw_upset(trait: Traits) -> str:
    return trait.choices(UPSETS, [weight for _, weight in _UPSETS.values()])[0]


def disturb(life: Life, host: Host, name: str, end: float) -> Rows:
    """The host's rows after an upset that begins at `life.since`, with no new row that starts after `end`."""
    kept = _UPSETS[name][0](life, host)
    life.window.cut = False  # one busy habit's limit must not take away the rows that an outage turned into failures
    if not life.window.flows:
        return kept
    added = render(life.window.table(end), life.place, life.rng)[0]
    host.stamp(stop_at(added, end))
    return merge(kept, added)


def clouds_before(host: Host, onset: float) -> tuple[tuple[int, int], ...]:
    """The servers that were answering the device. In an upset it retries those, and none that it never knew."""
    return Host(host.rows.take(np.flatnonzero(host.rows["ts"] < onset)[-RECENT_ROWS:]), host.address).clouds


def upset(rng: np.random.Generator, host: Host, onset: float, name: str | None = None) -> Host:
    trait, onset = Traits(new_seed(rng)), max(onset, host.start)
    name, end = name or draw_upset(trait), max(host.end + 1, onset + 15 * MINUTE)
    place = replace(host.place, clouds=clouds_before(host, onset))
    life = Life(trait, rng, place, Window(onset, end, _MOST_EVENTS), onset, prompt=True)
    host = replace(host, rows=sever(host, name, onset), surveyed=host.place)
    return replace(host, rows=disturb(life, host, name, end))
