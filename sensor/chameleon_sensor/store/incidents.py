"""Finds incidents, newest first: those that are stored, as the running daemon and the owner have since changed them."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from chameleon_sensor.errors import UserError
from chameleon_sensor.records.incident import SEVERITIES, Incident, Kind, Role, Severity, Status
from chameleon_sensor.store.decisions import read_closed
from chameleon_sensor.store.live import ask
from chameleon_sensor.store.schema import STATE_DATABASE


class Headline(Struct, frozen=True, gc=False):
    """An incident without its evidence."""

    id: str
    device: str
    name: str | None
    mac: str | None
    role: Role
    kind: Kind
    severity: Severity
    status: Status
    revision: int
    detected_at: str
    last_seen: str
    summary: str
    model: str

    @property
    def alerts(self) -> bool:
        return self.severity != "low"


COLUMNS = ", ".join(Headline.__struct_fields__)
PLACES = ", ".join("?" * len(Headline.__struct_fields__))


class Query(Struct, frozen=True, kw_only=True):
    id: str | None = None  # the start of an id
    device: str | None = None  # an address, a MAC, or a name in any case
    role: Role | None = None
    kind: Kind | None = None
    severity: Severity | None = None  # this or higher
    status: Status | None = None
    since: str | None = None  # last seen at or after this time, written as `last_seen` is
    limit: int | None = None


EVERYTHING = Query()
_CONDITIONS = {
    "id": "substr(id, 1, length(:id)) = lower(:id)",
    "device": "lower(:device) IN (device, mac, lower(name))",
    "role": "role = :role",
    "kind": "kind = :kind",
    "severity": "instr(:severities, severity)",
    "status": "status = :status",
    "since": "last_seen >= :since",
}


def headline(incident: Incident) -> Headline:
    return msgspec.convert(incident, Headline, from_attributes=True)


def read_headlines(state: Path, query: Query = EVERYTHING) -> list[Headline]:
    with _current(state) as (connection, _):
        return [Headline(*row) for row in _select(connection, COLUMNS, query)]


def count_incidents(state: Path, query: Query = EVERYTHING) -> int:
    with _current(state) as (connection, _):
        return int(_select(connection, "count(*)", replace(query, limit=None)).fetchone()[0])


def stream_lines(state: Path, query: Query = EVERYTHING) -> Iterator[bytes]:
    """Each incident's JSON, without a newline."""
    with _current(state) as (connection, changed):
        for (key,) in _select(connection, "id", query).fetchall():
            yield changed.get(key) or stored_line(connection, key)


def read_lines(state: Path, query: Query = EVERYTHING) -> list[bytes]:
    return list(stream_lines(state, query))


def read_incidents(state: Path, query: Query = EVERYTHING) -> list[Incident]:
    with STATE_DATABASE.explaining(state):
        return [msgspec.json.decode(line, type=Incident) for line in stream_lines(state, query)]


def find_incident(state: Path, prefix: str) -> Incident:
    found = read_incidents(state, Query(id=prefix.strip(), limit=2)) if prefix.strip() else []
    if not found:
        raise UserError(f"no incident's id starts with {prefix!r}; `chameleon-sensor incidents` lists them")
    if len(found) > 1:
        raise UserError(f"{prefix!r} starts several ids, such as {found[0].id} and {found[1].id}; give more of it")
    return found[0]


@contextmanager
def _current(state: Path) -> Iterator[tuple[sqlite3.Connection, dict[str, bytes]]]:
    """A connection with the view `current`, and the JSON of the incidents that differ there from what is stored."""
    # The daemon is asked first: whatever it stores after answering is then found in the file.
    unsaved = ask(state, "incidents", list[Incident]) or []
    closed = read_closed(state)
    with STATE_DATABASE.reading(state) as connection:
        changed = {one.id: one for one in unsaved if one.revision > stored_revision(connection, one.id)}
        if closed:
            for (key,) in connection.execute("SELECT id FROM incidents WHERE status = 'open'").fetchall():
                if key in closed and key not in changed:
                    changed[key] = msgspec.json.decode(stored_line(connection, key), type=Incident)
            changed |= {key: replace(changed[key], status="closed") for key in closed & changed.keys()}
        connection.execute(f"CREATE TEMP TABLE changed ({COLUMNS}, PRIMARY KEY (id))")
        connection.executemany(
            f"INSERT INTO changed VALUES ({PLACES})", (astuple(headline(one)) for one in changed.values())
        )
        connection.execute(
            f"CREATE TEMP VIEW current AS SELECT {COLUMNS} FROM changed "
            f"UNION ALL SELECT {COLUMNS} FROM incidents WHERE id NOT IN (SELECT id FROM changed)"
        )
        yield connection, {key: msgspec.json.encode(one) for key, one in changed.items()}


def stored_revision(connection: sqlite3.Connection, key: str) -> int:
    row = connection.execute("SELECT revision FROM incidents WHERE id = ?", (key,)).fetchone()
    return int(row[0]) if row else -1


def stored_line(connection: sqlite3.Connection, key: str) -> bytes:
    row = connection.execute("SELECT json FROM bodies WHERE id = ?", (key,)).fetchone()
    if row is None:
        raise sqlite3.DatabaseError(f"incident {key} has no evidence")
    return bytes(row[0])


def _select(connection: sqlite3.Connection, columns: str, query: Query) -> sqlite3.Cursor:
    values: dict[str, Any] = msgspec.structs.asdict(query)
    where = " AND ".join(test for field, test in _CONDITIONS.items() if values[field] is not None) or "TRUE"
    values["severities"] = " ".join(SEVERITIES[SEVERITIES.index(query.severity or "low") :])
    return connection.execute(
        f"SELECT {columns} FROM current WHERE {where} ORDER BY detected_at DESC, id LIMIT coalesce(:limit, -1)", values
    )
