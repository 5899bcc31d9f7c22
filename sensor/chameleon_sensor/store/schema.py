"""The tables of the daemon's state, which only the daemon writes."""

import sqlite3
import zlib

from chameleon_sensor.store.database import Database
from chameleon_sensor.store.folder import STATE

STATE_DATABASE = Database(
    STATE,
    version=1,
    schema=(
        # What a table shows stands apart from the whole JSON, so that a search never reads the evidence.
        """CREATE TABLE incidents (
            id TEXT PRIMARY KEY, device TEXT, name TEXT, mac TEXT, role TEXT, kind TEXT, severity TEXT, status TEXT,
            revision INTEGER, detected_at TEXT, last_seen TEXT, summary TEXT, model TEXT, stored_at_age REAL
        ) WITHOUT ROWID""",
        "CREATE TABLE bodies (id TEXT PRIMARY KEY, json BLOB)",
        # The pipeline's whole state, then its changes at each later checkpoint.
        "CREATE TABLE history (number INTEGER PRIMARY KEY, changes BLOB)",
        # Values of which only the latest counts, such as the position. Compressed, which also gives a checksum.
        "CREATE TABLE latest (name TEXT PRIMARY KEY, value BLOB)",
    ),
    loss="its incidents and what it has learned of each device",
)


def get_latest(connection: sqlite3.Connection, name: str) -> bytes | None:
    row = connection.execute("SELECT value FROM latest WHERE name = ?", (name,)).fetchone()
    try:
        return zlib.decompress(row[0]) if row else None
    except (zlib.error, TypeError) as error:
        raise sqlite3.DatabaseError(f"its {name} cannot be read") from error


def put_latest(connection: sqlite3.Connection, name: str, value: bytes) -> None:
    connection.execute(
        "INSERT INTO latest VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
        (name, zlib.compress(value)),
    )
