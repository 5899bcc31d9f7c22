"""Ways to use a network that healthy devices and malware share, each with one set of ranges for both."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chameleon_trainer.simulate.addresses import Floats
from chameleon_trainer.simulate.flows import HTTP, ICMP, MQTT, NONE, SMB, SSH, TCP, TLS, UDP, Outcome
from chameleon_trainer.simulate.life import Life
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE, Traits

_USUAL = {443: TLS, 8443: TLS, 8883: TLS, 993: TLS, 80: HTTP, 8080: HTTP, 8008: HTTP, 1883: MQTT, 22: SSH, 445: SMB}


def service_on(trait: Traits, port: int) -> int:
    other = trait.choice((NONE, NONE, NONE, TLS, HTTP))
    return _USUAL.get(port, other) if trait.chance(0.82) else other


def lookup_habit(trait: Traits) -> float:
    """How often a program asks DNS before it connects: every time, when its cache expires, or never."""
    return trait.choices((1.0, trait.scale(0.02, 0.7), 0.0), (4, 4, 2))[0]


def request(trait: Traits, port: int, proto: int = TCP) -> dict[str, Any]:
    """The details of one small exchange."""
    service = service_on(trait, port) if proto == TCP else NONE
    if proto == UDP:
        sent, got = trait.scale(8, 600), trait.scale(8, 600)
    elif service == TLS:
        sent, got = trait.scale(400, 6000), trait.scale(2800, 9000) if trait.chance(0.7) else trait.scale(150, 40000)
    elif service == HTTP:
        sent, got = trait.scale(70, 1800), trait.scale(90, 6000)
    else:
        sent, got = trait.scale(4, 2000), trait.scale(2, 3000)
    lingers = trait.scale(0.5, 300) if proto == TCP and trait.chance(0.3) else trait.scale(0.002, 0.6)
    outcome = Outcome.GREETED if service in (NONE, SSH) and trait.chance(0.25) else Outcome.ANSWERED
    return {"proto": proto, "service": service, "sent": sent, "got": got, "duration": lingers, "outcome": outcome}


def exchange(life: Life, times: Floats, peer: ArrayLike, port: int, proto: int = TCP, **details: Any) -> None:
    life.out(times, peer, port, **request(life.trait, port, proto) | {"lookup": lookup_habit(life.trait)} | details)


def upload(life: Life, times: Floats, peer: ArrayLike, port: int, size: float, **details: Any) -> None:
    details.setdefault("spread", life.trait.scale(0.02, 0.9))
    exchange(life, times, peer, port, sent=size, **details)


def download(life: Life, times: Floats, peer: ArrayLike, port: int, size: float, **details: Any) -> None:
    details.setdefault("spread", life.trait.scale(0.02, 0.9))
    exchange(life, times, peer, port, got=size, **details)


def fail(life: Life, times: Floats, peer: ArrayLike, port: ArrayLike, proto: int = TCP, **details: Any) -> None:
    """Attempts to reach something that is not there, or does not want to talk."""
    trait = life.trait
    outcome = trait.choices((Outcome.SILENT, Outcome.REFUSED, Outcome.DROPPED), (14, 5, 1))[0]
    usual = {"outcome": outcome if proto == TCP else Outcome.SILENT, "sent": trait.scale(4, 500)}
    life.out(times, peer, port, proto=proto, **usual | details)


def session(life: Life, port: int, length: float, proto: int = TCP, most_servers: int = 40, **details: Any) -> None:
    """A connection that is kept open for about `length` seconds, and then made again."""
    trait = life.trait
    beat, size = trait.period(5, 280 if proto == TCP else 55), trait.scale(2, 200)
    starts = life.every(length, trait.choice((0.002, 0.3, 0.9)))
    lasts = np.maximum(np.diff(starts, append=starts[-1:] + length) - trait.scale(0.5, 30), 1)
    beats = np.ceil(lasts / beat)
    usual = request(trait, port, proto)
    usual |= {"sent": usual["sent"] + beats * size, "got": usual["got"] + beats * size * trait.scale(0.3, 3)}
    usual |= {"duration": lasts, "packets": beats, "outcome": Outcome.LASTING, "spread": 0.002}
    life.out(starts, life.servers(starts, most_servers), port, **usual | {"lookup": lookup_habit(trait)} | details)


def idle_session(life: Life, port: int, peer: int) -> None:
    """A connection so quiet that Zeek forgets it between keep-alives, and logs each as a row with no handshake."""
    trait = life.trait
    times, beats = life.every(trait.period(5.5 * MINUTE, 3 * HOUR)), trait.choice((1, 1, trait.count(1, 60)))
    low, high = life.place.stack.ports
    source = low + (trait.key() + times // trait.scale(6 * HOUR, 20 * DAY) * 7) % (high - low)
    sizes = {"sent": beats * trait.scale(2, 200), "got": beats * trait.scale(2, 200), "packets": beats}
    life.out(times, peer, port, outcome=Outcome.MIDSTREAM, source_port=source, duration=(beats - 1) * 60, **sizes)


def ping(life: Life, times: Floats, peer: ArrayLike, **details: Any) -> None:
    count = life.trait.choice((1, 1, 1, 2, 3, 4, 10))
    size = count * life.trait.choice((0, 8, 32, 56, 56, 64))
    sizes = {"sent": size, "got": size, "packets": count, "duration": count - 1, "spread": 0}
    life.out(times, peer, 0, proto=ICMP, source_port=8, **sizes | details)


def shout(life: Life, times: Floats, group: int, port: int, **details: Any) -> None:
    """Datagrams to a broadcast or multicast address, whose answers, if any, are other rows."""
    trait = life.trait
    count = trait.choice((1, 2, 3, trait.count(1, 40)))
    sizes = {"sent": count * trait.scale(30, 450), "packets": count, "duration": (count - 1) * trait.scale(0.01, 5)}
    usual = {"proto": UDP, "outcome": Outcome.SILENT, "source_port": trait.choice((port, -1))}
    orig = details.pop("orig", life.place.me)
    life.add(times, orig, group, port, **sizes | usual | details)
