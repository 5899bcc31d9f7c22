"""Decides what is news. A replay after a crash meets incidents again; none may count twice or move backwards."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec.structs import replace

from chameleon_sensor.records.incident import QUIET_SECONDS, SEVERITIES, Incident
from chameleon_sensor.store.incidents import Headline, headline
from chameleon_sensor.store.writer import Writer


@dataclass(frozen=True)
class Change:
    incident: Incident
    before: Headline | None

    @property
    def rose(self) -> bool:
        """It is new, or more severe than it was."""
        return self.before is None or self.incident.severity != self.before.severity

    @property
    def first_alert(self) -> bool:
        return self.incident.alerts and not (self.before and self.before.alerts)


class Ledger:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.open = {one.id: one for one in writer.open_headlines()}
        self.unsaved: dict[str, bytes] = {}  # as JSON, which takes a quarter of the memory
        self.alerts = 0  # first arrivals at medium or above, in this process

    def enter(self, incidents: Iterable[Incident]) -> list[Change]:
        """Take the pipeline's reports, and return those that go beyond what is known."""
        changes = []
        for reported in incidents:
            before = self._known(reported.id)
            incident = _beyond(before, reported) if before else reported
            if incident is None:
                continue
            changes.append(Change(incident, before))
            self.alerts += changes[-1].first_alert
            self.unsaved[incident.id] = msgspec.json.encode(incident)
            if incident.status == "open":
                self.open[incident.id] = headline(incident)
            else:
                self.open.pop(incident.id, None)
        return changes

    def abandoned(
        self, clock: float, decided: Collection[str], tracked: Callable[[], list[Incident]]
    ) -> list[Incident]:
        """As closed, the open incidents that are due to close but that the pipeline does not track.

        Such an incident was stored before a crash, and the replay did not meet it again: its lines are gone, or
        the settings have changed.
        """
        due = {key for key, one in self.open.items() if key in decided or clock > _seconds(one) + QUIET_SECONDS}
        if due:
            due -= {incident.id for incident in tracked()}
        return [replace(self.incident(key), status="closed") for key in sorted(due)]

    def incident(self, key: str) -> Incident:
        """In its latest state, stored or not."""
        line = self.unsaved.get(key)
        return msgspec.json.decode(line, type=Incident) if line else self._writer.incident(key)

    def _known(self, key: str) -> Headline | None:
        if key in self.open:
            return self.open[key]
        return headline(self.incident(key)) if key in self.unsaved else self._writer.headline(key)


def _seconds(incident: Headline) -> float:
    return datetime.fromisoformat(incident.last_seen).timestamp()


def _beyond(known: Headline, reported: Incident) -> Incident | None:
    """The incident to keep, or None if the report holds nothing new.

    A replay of the same lines under the same settings repeats each revision exactly, so that comparing revisions
    is enough. The rest serves a replay that takes another course: its rise or its end must still get through.
    """
    rise = SEVERITIES.index(reported.severity) - SEVERITIES.index(known.severity)
    ends = known.status == "open" and reported.status == "closed"
    if reported.revision <= known.revision:
        if rise <= 0 and not ends:
            return None
        reported = replace(reported, revision=known.revision + 1)
    return replace(reported, severity=known.severity, detected_at=known.detected_at) if rise < 0 else reported
