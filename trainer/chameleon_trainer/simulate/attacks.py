"""The families of attack, and writing one into a host's log."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chameleon_sensor.read.block import Rows
from chameleon_sensor.records.incident import KINDS, Kind, Role
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.life import UNLIMITED, Life, Window
from chameleon_trainer.simulate.malware import control, floods, spreading
from chameleon_trainer.simulate.order import join, merge_order, stop_at, written
from chameleon_trainer.simulate.render import Kinds, render
from chameleon_trainer.simulate.traits import HOUR, MINUTE, Traits, new_seed

SHORTEST = 10 * MINUTE  # an attack runs at least this long, even if the host's log ends sooner


@dataclass(frozen=True, slots=True)
class Family:
    act: Callable[[Life], None]
    kind: Kind
    weight: float
    overt: bool = True  # False: it looks like a cloud client, unless the device's past says otherwise
    role: Role = "suspect"
    ambiguous: bool = False  # True: healthy devices do just the same, when their owners turn something on

    def run(self, life: Life, after: float = 0.0) -> None:
        self.act(life.stage(after, kind=KINDS.index(self.kind)))


@dataclass(frozen=True, slots=True, eq=False)
class Attack:
    rows: Rows  # the host's and the attack's
    kinds: Kinds  # for each row, an index into KINDS; 0 if it is no part of the attack
    kind: Kind
    role: Role
    family: str
    onset: float


def _dropper(life: Life) -> None:
    control.fetch_payload(life)
    channel = life.trait.choice(("dead-control", "flaky-control", "beacon", "held-channel"))
    FAMILIES[channel].run(life, life.trait.scale(3, 90))


def _bot(*jobs: str, latest: float) -> Callable[[Life], None]:
    """A bot that may fetch itself, then calls home, and after a while starts on one of these jobs."""

    def act(life: Life) -> None:
        trait = life.trait
        FAMILIES[trait.choice(("dropper", "dead-control", "flaky-control", "beacon", "held-channel"))].run(life)
        FAMILIES[trait.choice(jobs)].run(life, trait.scale(1, latest))

    return act


FAMILIES: dict[str, Family] = {
    "fast-scan": Family(spreading.scan_internet, "scan", 6),
    "slow-scan": Family(spreading.scan_slowly, "scan", 10),
    "udp-scan": Family(spreading.scan_udp, "scan", 3),
    "ping-sweep": Family(spreading.sweep_by_ping, "scan", 3),
    "port-scan": Family(spreading.scan_ports, "scan", 6),
    "lan-scan": Family(spreading.scan_lan, "scan", 4),
    "lateral-movement": Family(spreading.move_to_neighbours, "scan", 3),
    "spam": Family(control.send_spam, "scan", 1),
    "guess-one": Family(spreading.guess_at_one, "brute-force", 5),
    "guess-many": Family(spreading.guess_at_many, "brute-force", 6),
    "dead-control": Family(control.call_dead_server, "command-and-control", 10),
    "flaky-control": Family(control.call_flaky_server, "command-and-control", 5),
    "beacon": Family(control.beacon, "command-and-control", 5, overt=False, ambiguous=True),
    "hidden-beacon": Family(control.beacon_in_hiding, "command-and-control", 5, overt=False, ambiguous=True),
    "fast-beacon": Family(control.poll_for_orders, "command-and-control", 3, overt=False),
    "held-channel": Family(control.hold_channel, "command-and-control", 2, overt=False, ambiguous=True),
    "peer-control": Family(control.call_peers, "command-and-control", 1.5, overt=False, ambiguous=True),
    "dropper": Family(_dropper, "command-and-control", 3, overt=False),
    "miner": Family(control.mine, "command-and-control", 0.5, overt=False, ambiguous=True),
    "flood": Family(floods.flood_in_rows, "flood", 5),
    "one-row-flood": Family(floods.flood_in_one_row, "flood", 3),
    "bulk-exfiltration": Family(control.exfiltrate_in_bulk, "exfiltration", 2, overt=False, ambiguous=True),
    "drip-exfiltration": Family(control.exfiltrate_in_pieces, "exfiltration", 2.5, overt=False, ambiguous=True),
    "dns-tunnel": Family(control.tunnel_through_dns, "exfiltration", 3),
    "worm-bot": Family(_bot("fast-scan", "slow-scan", "lan-scan", latest=5 * MINUTE), "scan", 4),
    "guessing-bot": Family(_bot("guess-many", latest=10 * MINUTE), "brute-force", 1.5),
    "flood-bot": Family(_bot("flood", "one-row-flood", latest=HOUR), "flood", 2, overt=False),
    "spoofed-flood-in": Family(floods.suffer_spoofed_flood, "flood", 2, role="target"),
    "direct-flood-in": Family(floods.suffer_direct_flood, "flood", 1, role="target"),
    "reflected-flood-in": Family(floods.suffer_reflected_flood, "flood", 1, role="target"),
}


def attack(
    rng: np.random.Generator,
    host: Host,
    onset: float,
    family: str | None = None,
    *,
    max_rows: int | None = 2000,
    overt: bool = False,
) -> Attack:
    """The host's rows with an attack from `onset` on, until the log ends or the attack has `max_rows` rows."""
    trait = Traits(new_seed(rng))
    if family is None:
        weights = [it.weight * (it.role == "suspect" and it.overt >= overt) for it in FAMILIES.values()]
        family = trait.choices(list(FAMILIES), weights)[0]
    chosen, onset = FAMILIES[family], max(onset, host.start)
    end = max(host.end, onset + SHORTEST)
    window = Window(onset, end, max_rows or UNLIMITED)
    chosen.run(Life(trait, rng, host.place, window, onset))
    added, kinds = render(window.table(end), host.place, rng, max_rows)
    host.stamp(stop_at(added, end))
    order = merge_order(host.rows, added, written)
    shown = np.bincount(kinds, minlength=len(KINDS))  # a bot's log may end before it starts on its job
    kind = chosen.kind if shown[KINDS.index(chosen.kind)] else KINDS[1 + int(shown[1:].argmax())]
    kinds = np.concatenate((np.zeros(len(host.rows), np.uint8), kinds))
    return Attack(join((host.rows, added)).take(order), kinds[order], kind, chosen.role, family, onset)
