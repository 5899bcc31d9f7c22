"""Allow rules on a terminal."""

import time

import msgspec

from chameleon_sensor.present.snapshot import Snapshot
from chameleon_sensor.present.terminal import print_json, print_table, say
from chameleon_sensor.present.text import figure, local_time, titled
from chameleon_sensor.records.rule import Rule

MATCHED = ("peer", "name", "proto", "port", "kind", "role")


def describe(rule: Rule, names: dict[str, str]) -> str:
    """What a rule matches, in the words of `allow add`."""
    device = [f"device {titled(rule.device, names.get(rule.device))}"] if rule.device else []
    return ", ".join(device + [f"{field} {value}" for field in MATCHED if (value := getattr(rule, field)) is not None])


def until(rule: Rule) -> str:
    return "" if rule.expires is None else f", until {local_time(rule.expires)}"


def print_rules(snapshot: Snapshot, *, as_json: bool) -> None:
    hidden = snapshot.status.hidden
    rules = [("config", rule) for rule in snapshot.status.configured.rules]
    rules += [("command", rule) for rule in snapshot.decisions.rules]
    if as_json:
        print_json(
            msgspec.structs.asdict(rule) | {"source": source, "hidden": hidden.get(rule.id, 0)}
            for source, rule in rules
        )
    elif rules:
        rows = [
            (
                rule.id,
                source,
                _expiry(rule),
                figure(hidden.get(rule.id, 0)),
                describe(rule, snapshot.names) + (f"  # {rule.comment}" if rule.comment else ""),
            )
            for source, rule in rules
        ]
        print_table(("ID", "FROM", "EXPIRES", "HIDDEN", "ALLOWS"), rows)
    else:
        say("No rules. `chameleon-sensor allow add --help` shows how to add one.")


def _expiry(rule: Rule) -> str:
    if rule.expires is None:
        return "never"
    return "expired" if rule.expires < time.time() else local_time(rule.expires)
