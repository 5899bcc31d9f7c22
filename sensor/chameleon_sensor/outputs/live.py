"""Answers the commands' questions on the state folder's socket; `store.live` asks them."""

import socket
import socketserver
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from chameleon_sensor.outputs.background import BackgroundServer
from chameleon_sensor.store.folder import LIVE_SOCKET, socket_address
from chameleon_sensor.store.live import PATIENCE_SECONDS, Question


class LiveServer(BackgroundServer):
    def __init__(self, state: Path, answers: Mapping[Question, Callable[[], object]]) -> None:
        self.answers = {f"{question}\n".encode(): answer for question, answer in answers.items()}
        self._path = state / LIVE_SOCKET
        self._path.unlink(missing_ok=True)  # left by a crash; the folder's lock says that nobody is using it
        with socket_address(self._path) as address:
            super().__init__(socket.AF_UNIX, address, Handler)
        self._path.chmod(0o660)

    def close(self) -> None:
        super().close()
        self._path.unlink(missing_ok=True)


class Handler(socketserver.StreamRequestHandler):
    server: LiveServer
    timeout = PATIENCE_SECONDS

    def handle(self) -> None:
        if answer := self.server.answers.get(self.rfile.readline(100)):
            self.wfile.write(msgspec.json.encode(answer()))
