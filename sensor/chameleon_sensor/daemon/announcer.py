"""Passes each change of an incident to those who are told without asking: the journal, subscribers, Zeek, Apprise."""

import logging
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from chameleon_sensor.daemon.faults import Faults
from chameleon_sensor.daemon.ledger import Change
from chameleon_sensor.outputs.notices import append_notice
from chameleon_sensor.outputs.notifier import Notifier
from chameleon_sensor.outputs.sentence import sentence
from chameleon_sensor.outputs.stream import Publisher
from chameleon_sensor.records.incident import Incident

MAX_UNNOTICED = 1000

log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, state: Path, publisher: Publisher, notifier: Notifier, faults: Faults) -> None:
        self.notifier = notifier
        self._state = state
        self._publisher = publisher
        self._faults = faults
        self._unnoticed: deque[Incident] = deque(maxlen=MAX_UNNOTICED)

    def announce(self, changes: Iterable[Change]) -> None:
        for change in changes:
            incident = change.incident
            self._publisher.publish(incident)
            if change.rose:
                self.notifier.add(incident)
            if change.rose and incident.alerts:
                log.warning("Incident %s", sentence(incident))
                self._unnoticed.append(incident)
        self._write_notices()

    def grown(self, incidents: Iterable[Incident]) -> None:
        for incident in incidents:
            self._publisher.publish(incident)

    def tick(self) -> None:
        self._write_notices()
        self._publisher.tick()
        self.notifier.tick()
        self._faults.report("notify", self.notifier.problem)

    def outbox(self) -> bytes:
        """To be stored with the incidents that it speaks of."""
        return self.notifier.encode()

    def _write_notices(self) -> None:
        with self._faults.surviving("notices"):
            while self._unnoticed:
                append_notice(self._state, self._unnoticed[0])
                self._unnoticed.popleft()
