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
    devices: tuple[str, ...] | None = None  # any of these addresses or MACs
    role: Role | None = None
    kind: Kind | None = None
    severity: Severity | None = None  # this or higher
    status: Status | None = None
    since: str | None = None  # last seen at or after this time, written as `last_seen` is
    limit: int | None = None


EVERYTHING = Query()
Line = bytes | msgspec.Raw

_BATCH = 100
_HEADLINE = msgspec.json.Decoder(Headline)
_INCIDENT = msgspec.json.Decoder(Incident)
_CONDITIONS = {
    "id": "substr(id, 1, length(:id)) = lower(:id)",
    "device": "lower(:device) IN (device, mac, lower(name))",
    "devices": "(device IN (SELECT value FROM json_each(:devices)) OR mac IN (SELECT value FROM json_each(:devices)))",
    "role": "role = :role",
    "kind": "kind = :kind",
    "severity": "instr(:severities, severity)",
    "status": "status = :status",
    "since": "last_seen >= :since",
}


def headline(incident: Incident) -> Headline:
    return msgspec.convert(incident, Headline, from_attributes=True)


class View:
    """The incidents at one moment, for any number of queries."""

    def __init__(self, connection: sqlite3.Connection, changed: dict[str, Line]) -> None:
        self._connection = connection
        self._changed = changed

    def headlines(self, query: Query = EVERYTHING) -> list[Headline]:
        return [Headline(*row) for row in _select(self._connection, COLUMNS, query)]

    def count(self, query: Query = EVERYTHING) -> int:
        return int(_select(self._connection, "count(*)", replace(query, limit=None)).fetchone()[0])

    def incidents(self, query: Query = EVERYTHING) -> list[Incident]:
        return [
            _INCIDENT.decode(self._changed.get(key) or stored_line(self._connection, key))
            for (key,) in _select(self._connection, "id", query).fetchall()
        ]

    def lines(self, query: Query = EVERYTHING) -> Iterator[bytes]:
        """Each incident's JSON, without a newline. This ends the moment: a pager must not hold the daemon's file."""
        keys = [key for (key,) in _select(self._connection, "id", query)]
        self._connection.commit()
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            places = ", ".join("?" * len(batch))
            lines = dict(self._connection.execute(f"SELECT id, json FROM bodies WHERE id IN ({places})", batch))
            lines |= {key: bytes(self._changed[key]) for key in batch if key in self._changed}
            yield from (lines[key] for key in batch if key in lines)  # one may have expired meanwhile


def read_headlines(state: Path, query: Query = EVERYTHING) -> list[Headline]:
    with current_incidents(state) as view:
        return view.headlines(query)


def count_incidents(state: Path, query: Query = EVERYTHING) -> int:
    with current_incidents(state) as view:
        return view.count(query)


def stream_lines(state: Path, query: Query = EVERYTHING) -> Iterator[bytes]:
    with current_incidents(state) as view:
        yield from view.lines(query)


def read_incidents(state: Path, query: Query = EVERYTHING) -> list[Incident]:
    with current_incidents(state) as view:
        return view.incidents(query)


def find_incident(state: Path, prefix: str) -> Incident:
    found = read_incidents(state, Query(id=prefix.strip(), limit=2)) if prefix.strip() else []
    if not found:
        raise UserError(f"no incident's id starts with {prefix!r}; `chameleon-sensor incidents` lists them")
    if len(found) > 1:
        raise UserError(f"{prefix!r} starts several ids, such as {found[0].id} and {found[1].id}; give more of it")
    return found[0]


@contextmanager
def current_incidents(state: Path) -> Iterator[View]:
    # The daemon is asked first: whatever it stores after answering is then found in the file.
    unsaved = ask(state, "incidents", list[msgspec.Raw]) or []
    closed = read_closed(state)
    with STATE_DATABASE.reading(state) as connection:
        changed = _changed(connection, unsaved, closed)
        connection.execute(f"CREATE TEMP TABLE changed ({COLUMNS}, PRIMARY KEY (id))")
        connection.executemany(
            f"INSERT INTO changed VALUES ({PLACES})", (astuple(_HEADLINE.decode(line)) for line in changed.values())
        )
        connection.execute(
            f"CREATE TEMP VIEW current AS SELECT {COLUMNS} FROM changed "
            f"UNION ALL SELECT {COLUMNS} FROM incidents WHERE id NOT IN (SELECT id FROM changed)"
        )
        yield View(connection, changed)


def _changed(connection: sqlite3.Connection, unsaved: list[msgspec.Raw], closed: set[str]) -> dict[str, Line]:
    """The JSON of each incident that the daemon or a verdict has taken beyond what is stored."""
    changed: dict[str, Line] = {}
    for line in unsaved:
        one = _HEADLINE.decode(line)
        if one.revision > stored_revision(connection, one.id):
            changed[one.id] = line
    if closed:
        stored_open = {key for (key,) in connection.execute("SELECT id FROM incidents WHERE status = 'open'")}
        for key in closed & (stored_open | changed.keys()):
            incident = _INCIDENT.decode(changed.get(key) or stored_line(connection, key))
            changed[key] = msgspec.json.encode(replace(incident, status="closed"))
    return changed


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
    values["devices"] = msgspec.json.encode(query.devices).decode()
    values["severities"] = " ".join(SEVERITIES[SEVERITIES.index(query.severity or "low") :])
    return connection.execute(
        f"SELECT {columns} FROM current WHERE {where} ORDER BY detected_at DESC, id LIMIT coalesce(:limit, -1)", values
    )
