"""The incidents that given scores lead to, by the sensor's own ledger of evidence."""

from typing import Any

from chameleon_sensor.bundle.manifest import Thresholds
from chameleon_sensor.incidents.describe import describe
from chameleon_sensor.incidents.ledger import Ledger
from chameleon_sensor.incidents.sieve import Sieve
from chameleon_sensor.pipeline import DEFAULT_POLICY, Scores
from chameleon_sensor.records.incident import Incident

_NO_RULES = Sieve(DEFAULT_POLICY)


def cases_of(scores: Scores, thresholds: Thresholds) -> list[dict[str, Any]]:
    ledger = Ledger(thresholds, _NO_RULES)
    scores.enter(ledger, {})
    return [*ledger.closed, *map(ledger.case, ledger.open_slots())]


def incidents_of(scores: Scores, thresholds: Thresholds) -> list[Incident]:
    return [describe(case, "open", name=None, reasons=[], model="") for case in cases_of(scores, thresholds)]
