"""What the owner has decided. Commands write this file, and the daemon only reads it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chameleon_sensor.config.rules import clean_device, clean_label, clean_rule, identify
from chameleon_sensor.errors import UserError
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.records.rule import Policy, Rule, Scope
from chameleon_sensor.store.database import Database, transaction
from chameleon_sensor.store.folder import DECISIONS

Outcome = Literal["dismissed", "resolved"]

_DATABASE = Database(
    DECISIONS,
    version=1,
    schema=(
        # `verdict` is the incident whose dismissal made the rule, or '' for a rule of the owner's own.
        "CREATE TABLE rules (id TEXT, verdict TEXT, json BLOB, PRIMARY KEY (id, verdict))",
        "CREATE TABLE verdicts (id TEXT PRIMARY KEY, last_seen REAL, json BLOB)",
        "CREATE TABLE names (device TEXT PRIMARY KEY, name TEXT)",
    ),
    loss="your allow rules, verdicts and device names",
)


class Verdict(Struct, frozen=True):
    outcome: Outcome
    decided_at: float
    comment: str
    incident: Incident  # as it was then; it outlives the stored incident
    rules: list[str]  # the ids of the rules that the verdict made


class Decisions(Struct, frozen=True):
    rules: list[Rule] = []  # oldest first
    names: dict[str, str] = {}  # by address or MAC
    closed: dict[str, float] = {}  # as in Policy

    def over(self, policy: Policy) -> Policy:
        """The file's policy with these decisions added. A name given by command replaces the file's."""
        scopes = {scope.match: scope for scope in policy.scopes}
        for match, name in self.names.items():
            scopes[match] = replace(scopes.get(match, Scope(match=match)), name=name)
        rules = (*policy.rules, *self.rules)
        return replace(policy, scopes=tuple(scopes.values()), rules=rules, closed=policy.closed | self.closed)


def stamp(state: Path) -> object:
    """One stat, which differs after a change. Two changes within a tick of the file's clock may look like one."""
    try:
        found = (state / DECISIONS).stat()
    except OSError as error:
        return error.errno
    return found.st_ino, found.st_size, found.st_ctime_ns


def read_decisions(state: Path) -> Decisions:
    with _DATABASE.reading(state) as connection:
        return Decisions(
            rules=_rules(connection),
            names=dict(connection.execute("SELECT device, name FROM names")),
            closed=dict(connection.execute("SELECT id, last_seen FROM verdicts")),
        )


def read_closed(state: Path) -> set[str]:
    """The ids of the incidents that have a verdict."""
    with _DATABASE.reading(state) as connection:
        return {closed for (closed,) in connection.execute("SELECT id FROM verdicts")}


def read_verdicts(state: Path, ids: Iterable[str] | None = None) -> dict[str, Verdict]:
    """By incident id, oldest first: all verdicts, or those on the given incidents."""
    wanted = None if ids is None else msgspec.json.encode(list(ids)).decode()
    with _DATABASE.reading(state) as connection:
        rows = connection.execute(
            "SELECT id, json FROM verdicts WHERE ?1 IS NULL OR id IN (SELECT value FROM json_each(?1)) ORDER BY rowid",
            (wanted,),
        )
        return {key: msgspec.json.decode(body, type=Verdict) for key, body in rows}


def add_rule(state: Path, rule: Rule) -> Rule:
    """Returns the rule as stored. One that matches the same connections is replaced."""
    cleaned = clean_rule(rule)
    with _changing(state) as connection:
        _put_rule(connection, cleaned, "")
    return cleaned


def remove_rule(state: Path, prefix: str) -> Rule:
    with _changing(state) as connection:
        found = [rule for rule in _rules(connection) if prefix and rule.id.startswith(prefix.lower())]
        if len(found) != 1:
            cause = f"{len(found)} rules start" if found else "no rule that a command added starts"
            raise UserError(f"{cause} with {prefix!r}; `chameleon-sensor allow list` shows their ids")
        connection.execute("DELETE FROM rules WHERE id = ?", (found[0].id,))
    return found[0]


def name_device(state: Path, match: str, name: str | None) -> None:
    """Name the device with this address or MAC, or take its name away."""
    device, label = clean_device(match), clean_label(name or "")
    if "/" in device:
        raise UserError(f"{match!r} is a network; name one device, by its address or MAC")
    with _changing(state) as connection:
        connection.execute("DELETE FROM names WHERE device = ?", (device,))
        if label:
            connection.execute("INSERT INTO names VALUES (?, ?)", (device, label))


def add_verdict(
    state: Path, incident: Incident, outcome: Outcome, comment: str = "", rules: Iterable[Rule] = ()
) -> Verdict:
    """Close an incident, in place of any earlier verdict on it. `rules` come from its evidence, so are not checked."""
    made = [identify(rule) for rule in rules]
    verdict = Verdict(outcome, time.time(), clean_label(comment), incident, [rule.id for rule in made])
    last_seen = datetime.fromisoformat(incident.last_seen).timestamp()
    with _changing(state) as connection:
        connection.execute("DELETE FROM rules WHERE verdict = ?", (incident.id,))
        connection.execute(
            "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", (incident.id, last_seen, msgspec.json.encode(verdict))
        )
        for rule in made:
            _put_rule(connection, rule, incident.id)
    return verdict


@contextmanager
def _changing(state: Path) -> Iterator[sqlite3.Connection]:
    with closing(_DATABASE.open(state)) as connection, _DATABASE.explaining(state), transaction(connection):
        yield connection


def _put_rule(connection: sqlite3.Connection, rule: Rule, verdict: str) -> None:
    connection.execute("INSERT OR REPLACE INTO rules VALUES (?, ?, ?)", (rule.id, verdict, msgspec.json.encode(rule)))


def _rules(connection: sqlite3.Connection) -> list[Rule]:
    """Where several decisions made the same rule, the latest stands for them."""
    bodies = dict(connection.execute("SELECT id, json FROM rules ORDER BY rowid"))
    return [msgspec.json.decode(body, type=Rule) for body in bodies.values()]
