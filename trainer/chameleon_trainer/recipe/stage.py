"""Everything that a model learns from: the captures, attacks grafted into them, and the simulator's devices.

An attack with no past would teach "a young device is an infected one", so attacks are written into benign logs
before any feature is computed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from chameleon_sensor.read.block import Proto, Rows
from chameleon_trainer.data.captures import HARMLESS, Capture
from chameleon_trainer.data.hosts import attackers, clean_hosts
from chameleon_trainer.recipe.scene import Scene, attacked, harmless
from chameleon_trainer.simulate.addresses import ipv4, is_public
from chameleon_trainer.simulate.attacks import FAMILIES, attack
from chameleon_trainer.simulate.devices import device, draw_kind, setups
from chameleon_trainer.simulate.graft import disguise, graft
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.interim import with_interim_rows
from chameleon_trainer.simulate.order import select
from chameleon_trainer.simulate.traits import DAY, Traits, new_seed
from chameleon_trainer.simulate.upsets import upset

Rng = np.random.Generator
Groups = frozenset[str]
SIMULATED: Groups = frozenset()
TRAINING_STREAM = 0  # of random numbers; judging draws from another, so no seed can make the two meet

# At full effort:
DEVICES = 20_000
SETUPS = 0.07  # for each device
RECORDED_HOST_SCENES = 800  # upsets, and twice as many attacks
GRAFTS = 1200
RECORDED_SHARE = 0.15  # of the weight of simulated attacks
MOST_UPSETS = 4  # of a device
HOST_ROWS = 2500
ATTACK_ROWS = 1500
LONG = 0.12  # the share of hosts, and of attacks, that get ten times the rows
NO_DNS = 0.25  # the share of hosts whose lookups are encrypted, or do not pass the sensor
DISGUISED = 0.3  # the share of attacks that are moved to the port that their host uses most
AMBIGUOUS = 0.4  # the weight of an attack that a healthy device could be taken for
BUSY = "laptop", "phone", "nas"
VARIED = 0.85  # the share of grafts whose pace and sizes are changed
INTERIM = 0.15  # the share of logs that have rows for open connections
FROM_THE_START = 0.15  # the share of attacks that are under way when the log begins


def _onset(rng: Rng, host: Host) -> float:
    """By a row's place and not by the time, since a log may have gaps of months."""
    return float(host.rows["ts"][int(len(host.rows) * rng.uniform(0.05, 0.9))])


def _early(rng: Rng, host: Host) -> float:
    return host.start + max(rng.uniform(-600, 600), 0)


def _window(rng: Rng, host: Host) -> Host:
    """A part of a long log, as if the sensor had arrived then."""
    length = 2 * HOST_ROWS
    start = rng.integers(max(len(host.rows) - length, 0) + 1)
    return host if len(host.rows) <= length else replace(host, rows=host.rows[start : start + length])


def _as_logged(rng: Rng, rows: Rows) -> Rows:
    return with_interim_rows(rows) if rng.random() < INTERIM else rows


def _simulated_attack(rng: Rng, host: Host, groups: Groups) -> Scene:
    early = rng.random() < FROM_THE_START
    most = ATTACK_ROWS * (10 if rng.random() < LONG else 1)
    made = attack(rng, host, _early(rng, host) if early else _onset(rng, host), max_rows=most, overt=early)
    name = f"{made.family} {'from the start ' * early}on {host.kind}"
    if not early and "port-scan" not in made.family and rng.random() < DISGUISED and host.clouds:
        hidden = (made.kinds > 0) & (made.rows["proto"] == Proto.TCP) & is_public(ipv4(made.rows, "resp"))
        made.rows["resp_p"][hidden] = host.clouds[0][1]
    rows, family = _as_logged(rng, made.rows), FAMILIES[made.family]
    # In its first day or so, much of what a device does is new.
    weight = AMBIGUOUS * float(np.clip((made.onset - host.start) / DAY - 0.5, 0.05, 1)) if family.ambiguous else 1
    return attacked(name, groups, rows, (host.address,), rng, attack=made.kind, weight=weight, blatant=family.overt)


def _simulated_host(rng: Rng, long: float = LONG) -> Host:
    span = float(np.exp(rng.uniform(np.log(12 * 3600), np.log(12 * 86400))))
    kind = draw_kind(Traits(new_seed(rng)))
    # A busy device fills a short log before its rarer habits have come up.
    host = device(
        rng, kind, span=span, max_rows=HOST_ROWS * (10 if rng.random() < long * (5 if kind in BUSY else 1) else 1)
    )
    rest = select(host.rows, host.rows["resp_p"] != 53)
    return replace(host, rows=rest) if rng.random() < NO_DNS and len(rest) and host.kind != "resolver" else host


def simulated_devices(effort: float) -> range:
    return range(round(DEVICES * effort))


def simulated_scenes(seed: int, devices: range) -> Iterator[Scene]:
    for number in devices:
        rng = np.random.default_rng([TRAINING_STREAM, seed, 0, number])
        host = _simulated_host(rng)
        for _ in range(rng.integers(MOST_UPSETS + 1)):
            host = upset(rng, host, _onset(rng, host))
        yield harmless(host.kind, SIMULATED, _as_logged(rng, host.rows), (host.address,))
        yield _simulated_attack(rng, host, SIMULATED)
        if rng.random() < SETUPS:
            host = setups(rng, max_rows=HOST_ROWS // 3)
            yield harmless(f"set-up of {host.kind}", SIMULATED, host.rows)


def _shortened(attacker: Host) -> Host:
    return replace(attacker, rows=attacker.rows[:ATTACK_ROWS])


def _varied(rng: Rng, attacker: Host) -> Host:
    """The same attack at another pace and size. Grafted unchanged many times, its byte counts would be memorised."""
    rows = attacker.rows.take(np.arange(len(attacker.rows)))
    pace, sent, received = np.exp(rng.uniform(-1, 1, 3))
    rows["ts"] = attacker.start + (rows["ts"] - attacker.start) * pace
    rows["duration"] *= np.where(rows["resp_bytes"] > 0, pace, 1)
    for side, factor in (("orig", sent), ("resp", received)):
        more = np.round(rows[f"{side}_bytes"] * (factor - 1)) * (rows[f"{side}_bytes"] < rows[f"{side}_ip_bytes"])
        rows[f"{side}_bytes"] += more
        rows[f"{side}_ip_bytes"] += more
    return replace(attacker, rows=rows)


def _grafted(rng: Rng, host: Host, attacker: Host) -> Rows:
    attacker = _varied(rng, attacker) if rng.random() < VARIED else attacker
    onset = _onset(rng, host)
    port = host.usual_port(onset) if rng.random() < DISGUISED else None
    hidden = disguise(attacker, port) if port else attacker
    return graft(host, hidden if len(hidden.rows) else attacker, onset)


def recorded_scenes(captures: Sequence[Capture], seed: int, effort: float = 1.0) -> Iterator[Scene]:
    rng = np.random.default_rng([TRAINING_STREAM, seed, 2])
    hosts: dict[str, list[Host]] = {}
    attacks: dict[str, list[tuple[str, Host]]] = {}
    for capture in captures:
        groups = frozenset([capture.group])
        if capture.kind in (*HARMLESS, "exposed"):
            yield harmless(capture.name, groups, capture.rows, capture.networks)
        if capture.kind == "infected":
            yield attacked(
                capture.name,
                groups,
                capture.rows,
                capture.networks,
                rng,
                attack="recorded",
                weight=2,
                later=300,
                bystanding=20000,
            )
        if capture.kind == "benign":
            hosts.setdefault(capture.group, []).extend(clean_hosts(capture))
        if capture.kind in ("infected", "attack"):
            attacks.setdefault(capture.group, []).extend((capture.name, _shortened(it)) for it in attackers(capture))
    makes = [group for group in hosts if hosts[group]]
    families = [group for group in attacks if attacks[group]]

    def some_host() -> tuple[Groups, Host]:
        group = makes[rng.integers(len(makes))]
        return frozenset([group]), _window(rng, hosts[group][rng.integers(len(hosts[group]))])

    for _ in range(round(min(RECORDED_HOST_SCENES, 70 * sum(map(len, hosts.values()))) * effort)):
        groups, host = some_host()
        onset = _onset(rng, host)
        yield harmless("upset on a recorded host", groups, upset(rng, host, onset).rows, (host.address,), onset)
        yield _simulated_attack(rng, host, groups)
        yield _simulated_attack(rng, host, groups)

    # Every family counts the same, however many captures it has, and even a lone one gets enough grafts to be learnt.
    each = max(round(min(GRAFTS / max(len(families), 1), 160) * effort), 20)
    wanted = RECORDED_SHARE * DEVICES * effort
    weight = float(np.clip(wanted / max(each * len(families), 1), 1, 6))
    for family in families:
        for _ in range(each):
            name, attacker = attacks[family][rng.integers(len(attacks[family]))]
            groups, host = some_host() if makes and rng.random() < 0.4 else (SIMULATED, _simulated_host(rng, 0))
            rows = _grafted(rng, _window(rng, host), attacker)
            name, groups = f"{name} on {host.kind}", groups | {family}
            yield attacked(name, groups, rows, (host.address,), rng, attack="recorded", weight=weight)
