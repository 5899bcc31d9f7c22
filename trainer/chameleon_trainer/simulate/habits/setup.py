"""A device's first minutes: its own access point, the owner's phone, and a cloud that is not reachable yet."""

from dataclasses import replace

from chameleon_trainer.simulate.addresses import BROADCAST, MDNS, SSDP, Floats, public
from chameleon_trainer.simulate.flows import DNS, ICMP, TCP, UDP, Outcome
from chameleon_trainer.simulate.habits.basics import TIME_QUERY, join_network
from chameleon_trainer.simulate.habits.serving import discover
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.makers import download, exchange, fail, ping, request, shout
from chameleon_trainer.simulate.place import private_net


def boot(life: Life, starts: Floats) -> None:
    """Join the network, find the time, and call every service once. Early calls often fail."""
    trait, place = life.trait, life.place
    join_network(life, starts)
    for group, port in trait.sample(((MDNS, 5353), (SSDP, 1900), (BROADCAST, trait.odd_port())), trait.randint(0, 3)):
        times = life.bursts(starts + 2, trait.scale(1, 6), trait.scale(2, 40))[0]
        shout(life, times, group, port, service=DNS if port == 5353 else 0)
    times = life.bursts(starts + trait.uniform(1, 10), trait.scale(1, 20), trait.scale(0.05, 5))[0]
    pool = public(life.favourites(len(times), trait.scale(2, 3000)), trait.key())
    life.out(times, pool, 123, lookup=trait.random(), loss=trait.choice((0, 0.1, 0.6)), **TIME_QUERY)
    if trait.chance(0.3):
        ping(life, starts + 3, trait.choice((place.gateway, trait.server())), loss=0.2)
    if trait.chance(0.3):  # asks the router to forward a port
        times = life.bursts(starts + 5, trait.scale(1, 12), trait.scale(0.05, 2))[0]
        port, proto = trait.choice(((5000, TCP), (49152, TCP), (5351, UDP), (1900, UDP), (80, TCP)))
        trait.choice((exchange, fail))(life, times, place.gateway, port, proto, lookup=0)
    known, ready = place.clouds[:4], trait.choice((0, 0, 0, trait.scale(4, 90)))  # before which nothing gets out
    for number in range(trait.count(1, 7)):
        begin = starts + trait.scale(2, 60)
        times, burst, _ = life.bursts(begin, trait.scale(1, 40 if trait.chance(0.2) else 5), trait.scale(0.2, 15))
        peers, port = known[number] if number < len(known) else (life.servers(times, 12), trait.cloud_port())
        early = times - starts[burst] < ready
        exchange(life, times, peers, port, UDP if port > 1024 and not known and trait.chance(0.3) else TCP, loss=early)


def set_up(life: Life, starts: Floats) -> None:
    trait, place = life.trait, life.place
    port = trait.choice((80, 80, 443, 8080, trait.odd_port(), trait.odd_port()))
    pairing = trait.scale(15, 150)
    if trait.chance(0.5):
        _own_access_point(life, starts, port, pairing)
        starts = starts + pairing
    if trait.chance(0.4):  # the uplink does not work yet
        times = life.bursts(starts + 2, trait.scale(2, 25), trait.scale(0.5, 6))[0]
        life.out(times, place.resolver, 53, proto=UDP, service=DNS, sent=trait.randint(30, 70), got=90, loss=0.9)
        times = life.bursts(starts + 3, trait.scale(1, 10), trait.scale(1, 10))[0]
        fail(life, times, life.servers(times, 3), trait.cloud_port(), tries=trait.randint(1, 4))
    boot(life, starts)
    times = life.bursts(starts + trait.scale(3, 40), trait.scale(2, 60), trait.scale(0.1, 4))[0]
    life.into(
        times,
        place.phone,
        port,
        loss=trait.scale(0.01, 0.3),
        **request(trait, port, trait.choice((TCP, TCP, TCP, UDP))),
    )
    if trait.chance(0.4):
        times = life.bursts(starts + 8, trait.scale(1, 12), trait.scale(0.5, 10))[0]
        peer = trait.choice((place.gateway, place.phone, trait.server()))
        life.out(
            times,
            peer,
            trait.choice((1, 3)),
            proto=ICMP,
            source_port=3,
            outcome=Outcome.SILENT,
            sent=trait.scale(36, 548),
        )
    if trait.chance(0.35):
        times = life.bursts(starts + 6, trait.scale(2, 20), trait.scale(0.3, 8))[0]
        fail(
            life,
            times,
            place.phone,
            life.rng.integers(32768, 61000, len(times)),
            UDP,
            source_port=trait.choice((1900, port)),
        )
    if trait.chance(0.2):
        discover(life, starts + trait.scale(5, 90))
    if trait.chance(0.3):
        download(life, starts + trait.scale(20, 200), trait.server(), trait.choice((80, 443)), trait.scale(3e5, 6e7))


def _own_access_point(life: Life, starts: Floats, port: int, length: float) -> None:
    """The device runs a network of its own, with no uplink, and the phone joins it to hand over the Wi-Fi key."""
    trait = life.trait
    net = private_net(trait)
    device, phone = net + trait.choice((1, 1, 10, 254)), net + trait.choice((2, 100, 101, 150))
    guest = replace(life, place=replace(life.place, me=phone, gateway=device, resolver=device))
    join_network(guest, starts)

    def moments(most: float) -> Floats:
        size = trait.scale(1, most)
        return life.bursts(starts + 1, size, length / size / 2)[0]

    exchange(guest, moments(30), device, port, lookup=0, loss=trait.scale(0.01, 0.4))
    fail(guest, moments(40), device, 53, UDP, service=DNS, sent=trait.randint(30, 60))
    times = moments(15)
    fail(guest, times, guest.servers(times), trait.choice((443, 443, 80, 5228)), tries=trait.randint(1, 4))
    if trait.chance(0.5):  # the capture sees only the device's last packet of each exchange
        times = moments(20)
        ports = life.rng.integers(32768, 61000, len(times))
        life.add(times, device, phone, ports, outcome=Outcome.STRAY, source_port=port)
