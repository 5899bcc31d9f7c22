# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Applies the owner's rules and settings to each clue, before it counts."""

import math
import re

import cython
from cython import address, cast, pointer, sizeof
from cython.cimports.chameleon_sensor.incidents.case import ANOMALY, BRUTE_FORCE, CONTROL, SCAN, Clue
from cython.cimports.chameleon_sensor.incidents.sieve import Allowance, Pattern, Treatment
from cython.cimports.libc.stdint import uint64_t

from chameleon_sensor.history.table import Table
from chameleon_sensor.read.block import Proto
from chameleon_sensor.records.address import pack_mac, pack_network
from chameleon_sensor.records.incident import KINDS, ROLES
from chameleon_sensor.records.rule import Policy, Scope

_MAC = re.compile(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}", re.IGNORECASE)
_ACTIONS = "alert", "list", "ignore"
ALERT = cython.declare(cython.int, 0)
IGNORE = cython.declare(cython.int, 2)


def _pattern(text: str | None) -> dict[str, int]:
    words = (0, 0, 0, 0, 0)
    if text:
        words = (0, 0, 0, 0, pack_mac(text)) if _MAC.fullmatch(text) else (*pack_network(text), 0)
    return dict(zip(("high", "low", "high_mask", "low_mask", "mac"), words, strict=True))


def _narrowness(scope: Scope) -> tuple[int, ...]:
    pattern = _pattern(scope.match)
    return pattern["mac"] != 0, pattern["high_mask"], pattern["low_mask"]


def _is_under(name: str, domain: str) -> bool:
    return f".{name.lower().rstrip('.')}".endswith(f".{domain.lower().strip('*.')}")


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _matches(pattern: pointer[Pattern], high: uint64_t, low: uint64_t, mac: uint64_t) -> cython.bint:
    in_network: cython.bint = low & pattern.low_mask == pattern.low and high & pattern.high_mask == pattern.high
    return bool(in_network and (pattern.mac == 0 or pattern.mac == mac))


@cython.cfunc
@cython.exceptval(check=False)
def _is_of_kind(rule: pointer[Allowance], clue: pointer[Clue]) -> cython.bint:
    """A connection that shows no pattern yet is called control or anomaly, and may be part of what is allowed."""
    if rule.kind in (-1, clue.kind):
        return True
    if clue.kind not in (CONTROL, ANOMALY):
        return False
    if (rule.named or rule.peer.high_mask) and (rule.port >= 0 or rule.kind in (CONTROL, ANOMALY)):
        return True
    f = clue.features
    swept_again: cython.bint = f.endpoint_count < 0.1 * f.port_count and f.port_answered_share < 0.5
    amid_others: cython.bint = (
        f.port_peers_minute > 10 or f.peer_new_ports > 4 or f.peer_minute > 10 * f.endpoint_minute
    )
    probe: cython.bint = f.endpoint_count < 6 or swept_again or amid_others
    return bool(rule.kind in (SCAN, BRUTE_FORCE) and probe and not clue.note.repeat)


@cython.final
@cython.cclass
class Sieve:
    def __init__(self, policy: Policy) -> None:
        everyone = Scope(match="", sensitivity=policy.sensitivity, action=policy.action)
        self.policy, self.scopes = policy, [everyone, *sorted(policy.scopes, key=_narrowness)]
        self.rule_count, self.scope_count = len(policy.rules), len(self.scopes)
        rules, scopes = Table(self.rule_count + 1, sizeof(Allowance)), Table(self.scope_count, sizeof(Treatment))
        self.storage = rules, scopes
        self.allowances = cast(pointer[Allowance], cast(cython.size_t, rules.address))
        self.treatments = cast(pointer[Treatment], cast(cython.size_t, scopes.address))
        for i, rule in enumerate(policy.rules):
            self.allowances[i] = {
                "device": _pattern(rule.device),
                "peer": _pattern(rule.peer),
                "expires": math.inf if rule.expires is None else rule.expires,
                "hidden": 0,
                "port": -1 if rule.port is None else rule.port,
                "proto": Proto[rule.proto.upper()] if rule.proto else -1,
                "kind": KINDS.index(rule.kind) if rule.kind else -1,
                "role": ROLES.index(rule.role) if rule.role else -1,
                "named": bool(rule.name),
            }
        for i, scope in enumerate(self.scopes):
            self.treatments[i] = {
                "device": _pattern(scope.match),
                "sensitivity": -1 if scope.sensitivity is None else scope.sensitivity,
                "action": _ACTIONS.index(scope.action) if scope.action else -1,
            }

    def hidden(self) -> list[tuple[str, int]]:
        """For each rule, its id and the number of clues that it has hidden."""
        return [(rule.id, self.allowances[i].hidden) for i, rule in enumerate(self.policy.rules)]

    def name(self, high: uint64_t, low: uint64_t, mac: uint64_t) -> str | None:
        """What the owner calls a device."""
        for i in range(self.scope_count - 1, 0, -1):
            if _matches(address(self.treatments[i].device), high, low, mac) and self.scopes[i].name:
                return str(self.scopes[i].name)
        return None

    @cython.cfunc
    @cython.exceptval(-1, check=True)
    def admits(self, clue: pointer[Clue], names: object) -> cython.int:
        sensitivity: cython.float = 1
        action = ALERT
        for i in range(self.scope_count):
            treatment = address(self.treatments[i])
            if _matches(address(treatment.device), clue.high, clue.low, clue.mac):
                sensitivity = sensitivity if treatment.sensitivity < 0 else treatment.sensitivity
                action = action if treatment.action < 0 else treatment.action
        if action == IGNORE:
            return False
        for i in range(self.rule_count):
            rule = address(self.allowances[i])
            if (
                _matches(address(rule.device), clue.high, clue.low, clue.mac)
                and _matches(address(rule.peer), clue.peer_high, clue.peer_low, 0)
                and rule.port in (-1, clue.note.port)
                and rule.proto in (-1, clue.row.proto)
                and _is_of_kind(rule, clue)
                and rule.role in (-1, clue.role)
                and clue.note.wall < rule.expires
                and (
                    not rule.named
                    or _is_under(cast(dict, names).get(clue.row.peer_name, ""), self.policy.rules[i].name or "")
                )
            ):
                rule.hidden += 1
                return False
        clue.weight *= sensitivity
        clue.most *= sensitivity
        clue.ceiling *= sensitivity
        clue.may_alert = action == ALERT
        return True
