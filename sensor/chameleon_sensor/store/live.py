"""Asks the running daemon for what it has not stored yet. This keeps commands current without wearing the disk."""

import socket
from pathlib import Path
from typing import Literal

import msgspec

from chameleon_sensor.store.folder import LIVE_SOCKET, socket_address

Question = Literal["status", "incidents", "devices"]
PATIENCE_SECONDS = 5


def ask[T](state: Path, question: Question, answer: type[T]) -> T | None:
    """None if no daemon answers in full; what is stored is then the latest that there is."""
    try:
        with socket_address(state / LIVE_SOCKET) as address, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(address)
            connection.sendall(f"{question}\n".encode())
            with connection.makefile("rb") as reply:
                return msgspec.json.decode(reply.read(), type=answer)
    except OSError, msgspec.DecodeError:
        return None
