"""Finished evaluations on disk, one a line, so that an interrupted search need not repeat them."""

import contextlib
from pathlib import Path

import msgspec

from chameleon_sensor.errors import UserError
from chameleon_trainer.search.optimiser import Outcome

HEADER = b'{"format":"chameleon-search-journal","version":1}\n'


class Journal:
    """Outcomes by key. A search is seeded, so running it again against these retraces its steps."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        content = path.read_bytes() if path and path.exists() else b""
        if content and not content.startswith(HEADER):
            raise UserError(f"{path} is not a search journal of version 1; move it away to start afresh")
        for line in content.splitlines()[1:]:
            with contextlib.suppress(msgspec.DecodeError):  # a line that a crash cut short is evaluated again
                key, outcome = msgspec.json.decode(line, type=tuple[str, Outcome])
                self.outcomes[key] = outcome

    def add(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        if self.path:
            with self.path.open("ab") as file:
                # The newline goes first, to close any line that was cut short.
                file.write((b"\n" if file.tell() else HEADER) + msgspec.json.encode((key, outcome)))
