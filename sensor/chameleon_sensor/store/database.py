"""Opens a versioned SQLite file, and turns its failures into messages that name a remedy."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from chameleon_sensor.errors import UserError
from chameleon_sensor.files import sync
from chameleon_sensor.store.folder import denied, hand_over, make_folder


@dataclass(frozen=True)
class Database:
    name: str
    version: int
    schema: tuple[str, ...]
    loss: str  # what the owner gives up by moving a damaged file away

    def damaged(self, state: Path, detail: object) -> UserError:
        return UserError(
            f"{state / self.name} is damaged ({detail}) and was left as it is; "
            f"restore it from a backup, or move it away to start without {self.loss}"
        )

    @contextmanager
    def explaining(self, state: Path) -> Iterator[None]:
        path = state / self.name
        try:
            yield
        except PermissionError as error:
            raise denied(state) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.damaged(state, error) from error
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    raise UserError(f"{path}: {error}; free some space on its disk, or check the disk") from error
                case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                    raise denied(state) from error
                case sqlite3.SQLITE_BUSY:
                    raise UserError(f"{path} is locked by another program; close that program") from error
            raise self.damaged(state, error) from error

    @contextmanager
    def reading(self, state: Path) -> Iterator[sqlite3.Connection]:
        """One consistent view. Where nothing has been stored yet, the tables are there and empty."""
        path = state / self.name
        with self.explaining(state):
            if path.exists():
                # Not read-only where writing is allowed: that lets SQLite undo a write that a power cut interrupted.
                uri = f"{path.absolute().as_uri()}?mode=rw"
                with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
                    connection.execute("PRAGMA temp_store = MEMORY")
                    connection.execute("BEGIN")
                    if self._has_tables(connection, state):
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                self._create_tables(connection)
                yield connection

    def open(self, state: Path) -> sqlite3.Connection:
        """A connection for writing, to a file that is made if need be. Each commit is on the disk when it returns."""
        path = state / self.name
        with self.explaining(state):
            make_folder(state)
            if not path.exists():
                path.touch(0o640)
                hand_over(path)
                sync(state)
            connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            try:
                connection.execute("PRAGMA synchronous = FULL")
                with transaction(connection):
                    if not self._has_tables(connection, state):
                        self._create_tables(connection)
            except BaseException:
                connection.close()
                raise
            return connection

    def _has_tables(self, connection: sqlite3.Connection, state: Path) -> bool:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found not in (0, self.version):
            raise UserError(
                f"{state / self.name} has format {found}, and this sensor reads {self.version}; "
                "use the version of the sensor that wrote it, or a newer one"
            )
        if not found and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise UserError(f"{state / self.name} belongs to another program; give another folder as --state")
        return bool(found)

    def _create_tables(self, connection: sqlite3.Connection) -> None:
        for statement in self.schema:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {self.version}")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield
