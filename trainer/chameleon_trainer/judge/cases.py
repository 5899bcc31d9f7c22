"""The logs that a bundle is judged on, each with the verdict that would be right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chameleon_sensor.read.block import Rows
from chameleon_sensor.records.incident import Kind
from chameleon_trainer.data.captures import HARMLESS, Capture
from chameleon_trainer.data.hosts import attackers, clean_hosts, victim
from chameleon_trainer.simulate.attacks import FAMILIES, attack
from chameleon_trainer.simulate.devices import device, setups
from chameleon_trainer.simulate.graft import disguise, graft
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.upsets import upset

CaseKind = Literal["benign", "setup", "exposed", "upset", "infected", "graft", "disguised", "flood"]
QUIET: tuple[CaseKind, ...] = "benign", "setup", "exposed", "upset"

JUDGING_STREAM = 1  # of random numbers; training draws from another
UPSETS = "outage", "moved-servers", "firmware-update", "remote-use"
MOST_HOSTS = 4  # where no index names any
_HOST_ROWS = 50_000
_SIMULATED_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Case:
    kind: CaseKind
    name: str
    groups: frozenset[str]  # of the captures that it was made from
    device: str | None  # None for a whole site, in which the labels tell who is infected
    rows: Rows
    simulated: bool = False  # its attack, or all of it
    attack_kind: Kind | None = None  # where that is known

    @property
    def networks(self) -> tuple[str, ...]:
        return (self.device,) if self.device else ()


def _hosts(captures: Sequence[Capture]) -> list[tuple[Capture, Host]]:
    named = [capture for capture in captures if capture.host]
    chosen = named or [capture for capture in captures if capture.kind == "benign" and capture.host is None]
    hosts = [(it, replace(host, rows=host.rows[:_HOST_ROWS])) for it in chosen for host in clean_hosts(it)]
    return hosts if named else hosts[:: 1 + (len(hosts) - 1) // MOST_HOSTS or 1]


def _grafts(capture: Capture, sources: list[Host], home: Capture, host: Host, onset: float) -> Iterator[Case]:
    groups, port = frozenset([capture.group, home.group]), host.usual_port(onset)
    for source in sources:
        name = f"{capture.name} on {home.name}"
        yield Case(
            "flood" if capture.kind == "flood" else "graft", name, groups, host.address, graft(host, source, onset)
        )
        if capture.kind != "flood" and port and len((hidden := disguise(source, port)).rows):
            yield Case("disguised", f"{name}:{port}", groups, host.address, graft(host, hidden, onset))


def real_cases(captures: Sequence[Capture], at: float = 0.6) -> Iterator[Case]:
    """The captures as they are; then, from `at` of the way through each host's log, upsets and the recorded attacks."""
    hosts = _hosts(captures)
    for capture in captures:
        kinds: dict[str, CaseKind] = {kind: kind for kind in (*QUIET, "infected", "flood")} | {"attack": "infected"}
        if capture.kind not in ("attack", "flood") or not hosts:
            yield Case(kinds[capture.kind], capture.name, frozenset([capture.group]), capture.device, capture.rows)
    attacks = [it for it in captures if it.kind not in (*HARMLESS, "exposed")]
    sources = [victim(it) if it.kind == "flood" else attackers(it)[:3] for it in attacks] if hosts else []
    for number, (home, host) in enumerate(hosts):
        for place, name in enumerate(UPSETS):
            rows = upset(np.random.default_rng([JUDGING_STREAM, number, place]), host, host.at(at), name).rows
            yield Case("upset", f"{name} on {home.name}", frozenset([home.group]), host.address, rows)
        for capture, found in zip(attacks, sources, strict=True):
            yield from _grafts(capture, found, home, host, host.at(at))


def _attacked(rng: np.random.Generator, host: Host, onset: float, family: str | None, home: Capture | None) -> Case:
    made = attack(rng, host, onset, family, max_rows=_SIMULATED_ROWS)
    kind: CaseKind = "graft" if made.role == "suspect" else "flood"
    name, groups = f"{made.family} on {home.name if home else host.kind}", frozenset([home.group] if home else [])
    return Case(kind, name, groups, host.address, made.rows, simulated=True, attack_kind=made.kind)


def staged_cases(captures: Sequence[Capture], at: float = 0.6) -> Iterator[Case]:
    """One simulated attack of each family on each recorded host: the check for a site that has only benign logs."""
    for number, (home, host) in enumerate(_hosts(captures)):
        for place, family in enumerate(FAMILIES):
            rng = np.random.default_rng([JUDGING_STREAM, number, len(UPSETS) + place])
            yield _attacked(rng, host, host.at(at), family, home)


def simulated_cases(seed: int, count: int) -> Iterator[Case]:
    """Wholly simulated, on seeds that training cannot draw. Half are attacks."""
    for number in range(count):
        rng = np.random.default_rng([JUDGING_STREAM, seed, number, 0])
        host = setups(rng, max_rows=800) if number % 8 == 7 else device(rng, span=3 * 86400, max_rows=_SIMULATED_ROWS)
        onset = host.at(rng.uniform(0.3, 0.8))
        if number % 2 == 0:
            yield _attacked(rng, host, onset, None, None)
            continue
        kind: CaseKind = "setup" if number % 8 == 7 else "upset" if number % 8 == 1 else "benign"
        rows = upset(rng, host, onset).rows if kind == "upset" else host.rows
        yield Case(kind, f"{kind} {host.kind} {number}", frozenset(), host.address, rows, simulated=True)
