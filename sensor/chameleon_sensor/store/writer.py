"""The daemon's side of its state: checkpoints, and incidents between them. Each write is one transaction."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.database import transaction
from chameleon_sensor.store.incidents import COLUMNS, PLACES, Headline, headline, stored_line, stored_revision
from chameleon_sensor.store.schema import STATE_DATABASE, get_latest, put_latest
from chameleon_sensor.store.status import Status

DAY = 86400
# History is written afresh once its changes outweigh it this many times, which bounds both writes and start-up time.
CHANGES_PER_WHOLE = 8
MIN_CHANGES_BYTES = 1 << 20


class Age(Struct, frozen=True):
    """How far the log's clock has run, in seconds. A jump counts as a day at most, so none can expire incidents."""

    seconds: float = 0
    clock: float = 0

    def at(self, clock: float) -> Age:
        return Age(self.seconds + min(max(clock - self.clock, 0), DAY), clock)


@dataclass(frozen=True)
class Checkpoint:
    """Everything that belongs to one position in the log."""

    position: bytes | None
    changes: bytes
    whole: bool  # `changes` replaces the stored history
    devices: list[Device]
    status: Status
    keep_days: int


class Writer:
    """Any thread may use it, one at a time."""

    def __init__(self, state: Path) -> None:
        self.state = state
        self._connection = connection = STATE_DATABASE.open(state)
        with STATE_DATABASE.explaining(state):
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict.splitlines()[-1])
            connection.execute("PRAGMA journal_mode = WAL")  # so that no reader holds up the daemon
            connection.execute("PRAGMA journal_size_limit = 8000000")
            connection.execute("PRAGMA secure_delete = OFF")  # some builds overwrite freed pages, doubling the writes
            self._age = msgspec.json.decode(get_latest(connection, "age") or b"{}", type=Age)
            self.position = get_latest(connection, "position")
            self.outbox = get_latest(connection, "outbox") or b""  # notifications that are yet to be sent
            self.last_status = msgspec.json.decode(get_latest(connection, "status") or b"{}", type=Status)

    def close(self) -> None:
        with suppress(sqlite3.Error):  # a reader is busy; the file is sound either way
            self._connection.execute("PRAGMA busy_timeout = 0")
            self._connection.execute("PRAGMA journal_mode = DELETE")  # readable by those who cannot write the folder
        self._connection.close()

    def history(self) -> Iterator[bytes]:
        with STATE_DATABASE.explaining(self.state):
            for (number,) in self._connection.execute("SELECT number FROM history ORDER BY number").fetchall():
                with self._connection.blobopen("history", "changes", number, readonly=True) as blob:
                    changes = blob.read()
                yield changes

    def wants_whole_history(self) -> bool:
        with STATE_DATABASE.explaining(self.state):
            sizes = [
                size for (size,) in self._connection.execute("SELECT length(changes) FROM history ORDER BY number")
            ]
        return not sizes or sum(sizes[1:]) > max(CHANGES_PER_WHOLE * sizes[0], MIN_CHANGES_BYTES)

    def headline(self, key: str) -> Headline | None:
        return next(iter(self._headlines("id = ?", key)), None)

    def open_headlines(self) -> list[Headline]:
        return self._headlines("status = ?", "open")

    def _headlines(self, condition: str, value: str) -> list[Headline]:
        with STATE_DATABASE.explaining(self.state):
            rows = self._connection.execute(f"SELECT {COLUMNS} FROM incidents WHERE {condition}", (value,))
            return [Headline(*row) for row in rows]

    def incident(self, key: str) -> Incident:
        with STATE_DATABASE.explaining(self.state):
            return msgspec.json.decode(stored_line(self._connection, key), type=Incident)

    def save(self, incidents: Iterable[Incident], outbox: bytes = b"", checkpoint: Checkpoint | None = None) -> None:
        """Store all of this or none. An incident that a replay has not yet brought past the stored one is left out."""
        age = self._age.at(checkpoint.status.clock) if checkpoint else self._age
        with self._writing() as connection:
            for incident in incidents:
                if incident.revision > stored_revision(connection, incident.id):
                    self._put_incident(incident, age)
            if outbox != self.outbox:
                put_latest(connection, "outbox", outbox)
            if checkpoint:
                self._put_checkpoint(checkpoint, age)
        self._age, self.outbox = age, outbox

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with STATE_DATABASE.explaining(self.state), transaction(self._connection):
            yield self._connection

    def _put_incident(self, incident: Incident, age: Age) -> None:
        row = (*astuple(headline(incident)), age.seconds)
        self._connection.execute(f"INSERT OR REPLACE INTO incidents VALUES ({PLACES}, ?)", row)
        self._connection.execute(
            "INSERT INTO bodies VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json",
            (incident.id, msgspec.json.encode(incident)),
        )

    def _put_checkpoint(self, checkpoint: Checkpoint, age: Age) -> None:
        connection = self._connection
        if checkpoint.whole:
            connection.execute("DELETE FROM history")
        # Passed as a parameter, the megabytes of a whole history would be copied twice.
        cursor = connection.execute("INSERT INTO history (changes) VALUES (zeroblob(?))", (len(checkpoint.changes),))
        with connection.blobopen("history", "changes", cursor.lastrowid or 0) as blob:
            blob.write(checkpoint.changes)
        if checkpoint.position is not None:
            put_latest(connection, "position", checkpoint.position)
        put_latest(connection, "devices", msgspec.json.encode(checkpoint.devices))
        put_latest(connection, "status", msgspec.json.encode(replace(checkpoint.status, running=False)))
        put_latest(connection, "age", msgspec.json.encode(age))
        expired = "FROM incidents WHERE status = 'closed' AND stored_at_age < ?"
        limit = (age.seconds - (checkpoint.keep_days + 1) * DAY,)  # a day more, for the one that a jump may add
        connection.execute(f"DELETE FROM bodies WHERE id IN (SELECT id {expired})", limit)
        connection.execute(f"DELETE {expired}", limit)
