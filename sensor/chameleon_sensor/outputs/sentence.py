"""An incident in one line, for the journal, notifications and `watch`."""

from chameleon_sensor.present.text import SHORT_ID, printable, titled
from chameleon_sensor.records.incident import Incident


def subject(incident: Incident) -> str:
    kind = incident.kind if incident.role == "suspect" else f"target of {incident.kind}"
    return printable(f"{titled(incident.device, incident.name)}, {kind}")


def sentence(incident: Incident) -> str:
    state = incident.severity if incident.status == "open" else f"{incident.severity}, closed"
    return f"{incident.id[:SHORT_ID]} ({state}) {subject(incident)}: {printable(incident.summary)}"
