"""Incidents on a local ZeroMQ socket.

A message is three frames: a topic, a number, and a body. The topic `incident` carries an incident's JSON, and `beat`
nothing. ZeroMQ drops what a subscriber is too slow or too late for, so the numbers count up by one: whoever sees a
jump has missed something, and finds it in the store. Beats make that known within seconds even when all is quiet.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import zmq

from chameleon_sensor.errors import UserError
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.store.folder import INCIDENT_SOCKET, socket_address
from chameleon_sensor.store.incidents import Query, find_incident, read_headlines, read_incidents

BEAT_SECONDS = 2
QUEUED = 200  # messages that are held for each slow subscriber


class Publisher:
    def __init__(self, state: Path) -> None:
        self._path = state / INCIDENT_SOCKET
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PUB)
        self._socket.sndhwm = QUEUED
        self._socket.maxmsgsize = 1024  # a subscriber sends nothing but its topics
        self._number = time.time_ns() // 1000  # so that a restart is a jump too
        self._beat_due = 0.0
        try:
            with socket_address(self._path) as address:
                self._socket.bind(f"ipc://{address}")
        except zmq.ZMQError as error:
            self._context.destroy(linger=0)
            raise UserError(f"{self._path}: {error.strerror}; --state must be a writable, local folder") from error
        self._path.chmod(0o660)

    def publish(self, incident: Incident) -> None:
        self._send(b"incident", msgspec.json.encode(incident))

    def tick(self) -> None:
        if time.monotonic() >= self._beat_due:
            self._beat_due = time.monotonic() + BEAT_SECONDS
            self._send(b"beat", b"")

    def close(self) -> None:
        self._context.destroy(linger=100)
        self._path.unlink(missing_ok=True)

    def _send(self, topic: bytes, body: bytes) -> None:
        self._number += 1
        self._socket.send_multipart([topic, b"%d" % self._number, body])


def subscribe(state: Path) -> Iterator[Incident]:
    """The open incidents, then each later revision that is published or was missed. It outlasts restarts."""
    seen = {one.id: one.revision for one in read_headlines(state, Query(status="closed"))}
    for incident in _heard(state, seen):
        if incident.revision > seen.get(incident.id, -1):
            seen[incident.id] = incident.revision
            yield incident


def _heard(state: Path, seen: dict[str, int]) -> Iterator[Incident]:
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as socket,
        socket_address(state / INCIDENT_SOCKET) as address,
    ):
        socket.linger = 0
        socket.subscribe(b"")
        socket.connect(f"ipc://{address}")
        yield from reversed(read_incidents(state, Query(status="open")))
        expected = None
        while True:
            topic, number, body = socket.recv_multipart()
            if topic == b"incident":
                yield msgspec.json.decode(body, type=Incident)
            if int(number) != expected:
                missed = [one.id for one in read_headlines(state) if one.revision > seen.get(one.id, -1)]
                yield from (find_incident(state, key) for key in reversed(missed))
            expected = int(number) + 1
