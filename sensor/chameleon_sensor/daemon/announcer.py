"""Passes each change of an incident to those who are told without asking: the journal, subscribers, Zeek, Apprise."""

import logging
from collections.abc import Iterable
from pathlib import Path

from chameleon_sensor.daemon.faults import Faults
from chameleon_sensor.daemon.ledger import Change
from chameleon_sensor.outputs.notices import append_notice
from chameleon_sensor.outputs.notifier import Notifier
from chameleon_sensor.outputs.sentence import sentence
from chameleon_sensor.outputs.stream import Publisher
from chameleon_sensor.records.incident import Incident

log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, state: Path, publisher: Publisher, notifier: Notifier, faults: Faults) -> None:
        self.notifier = notifier
        self._state = state
        self._publisher = publisher
        self._faults = faults

    def announce(self, changes: Iterable[Change]) -> None:
        for change in changes:
            incident = change.incident
            self._publisher.publish(incident)
            if change.rose:
                self.notifier.add(incident)
            if change.rose and incident.alerts:
                log.warning("Incident %s", sentence(incident))
                with self._faults.surviving("notices"):
                    append_notice(self._state, incident)

    def grown(self, incidents: Iterable[Incident]) -> None:
        for incident in incidents:
            self._publisher.publish(incident)

    def tick(self) -> None:
        self._publisher.tick()
        self.notifier.tick()
        self._faults.report("notify", self.notifier.problem)

    def outbox(self) -> bytes:
        """To be stored with the incidents that it speaks of."""
        return self.notifier.encode()
