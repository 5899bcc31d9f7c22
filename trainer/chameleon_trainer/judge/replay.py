"""Runs a case through a bundle, and compares the incidents with what would be right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.bundle.load import Bundle
from chameleon_sensor.bundle.manifest import Thresholds
from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.pipeline import Scores
from chameleon_sensor.present.text import seconds_of
from chameleon_sensor.read.block import Label, Rows
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.score.repeats import Repeats
from chameleon_trainer.data.captures import originators
from chameleon_trainer.judge.cases import QUIET, Case
from chameleon_trainer.judge.exposure import device_days
from chameleon_trainer.judge.verdicts import incidents_of
from chameleon_trainer.simulate.order import select

SCORE_EDGES = np.concatenate([[-np.inf], 1 / (1 + np.exp(-np.linspace(-8, 8, 63))), [np.inf]])


@dataclass(frozen=True, eq=False)
class Outcome:
    case: Case  # without its rows
    incidents: list[Incident]
    delay: float  # seconds from the attack's start to the alert that caught it; infinite for a miss
    catch: Incident | None
    bystanders: int  # other devices that were blamed
    device_days: float
    # Of the labelled connections that local devices opened, benign and then malicious:
    confusion: NDArray[np.int64]  # how many were no evidence, and how many were
    histogram: NDArray[np.int64]  # their scores, between SCORE_EDGES

    @property
    def alerts(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.alerts]

    @property
    def false_alerts(self) -> int:
        if self.case.kind in ("exposed", "flood"):
            return sum(alert.role == "suspect" for alert in self.alerts)
        return len(self.alerts) if self.case.kind in QUIET else self.bystanders


def _catches(alerts: Sequence[Incident], attack: Rows, role: str, devices: Sequence[str] | None) -> list[Incident]:
    """An alert catches an attack if it names the device in the right role, and cites a row that had ended by then."""

    def cites(alert: Incident) -> bool:
        cited = select(attack, np.isin(attack["ts"], [each.ts for each in alert.evidence.cited]))
        cited = select(cited, np.isin(cited["uid"], [each.uid.encode() for each in alert.evidence.cited]))
        return bool((cited["ts"] + cited["duration"] <= seconds_of(alert.detected_at) + 1).any())

    named = [alert for alert in alerts if alert.role == role and (devices is None or alert.device in devices)]
    return sorted(filter(cites, named), key=lambda alert: alert.detected_at)


def judge(case: Case, scores: Scores, thresholds: Thresholds) -> Outcome:
    extracted, incidents = scores.extracted, incidents_of(scores, thresholds)
    alerts, labels = [incident for incident in incidents if incident.alerts], extracted.rows["label"]
    malicious, flood = labels == Label.MALICIOUS, case.kind == "flood"
    delay, catch, bystanders = math.inf, None, 0
    if case.kind not in QUIET and len(attack := select(extracted.rows, malicious)):
        guilty = [*case.networks, *originators(select(extracted.rows, malicious & extracted.outbound))]
        bystanders = len({alert.device for alert in alerts if alert.role == "suspect"}.difference(guilty))
        role, devices = ("target", case.networks or None) if flood else ("suspect", case.networks or guilty)
        if catch := next(iter(_catches(alerts, attack, role, devices)), None):
            delay = max(seconds_of(catch.detected_at) - float(attack["ts"].min()), 0)
    classes = [scores.malicious[extracted.outbound & (labels == label)] for label in (Label.BENIGN, Label.MALICIOUS)]
    confusion = np.array([np.bincount(each > thresholds.malicious, minlength=2) for each in classes])
    histogram = np.array([np.histogram(each, SCORE_EDGES)[0] for each in classes])
    days = device_days(extracted, case.device) if case.kind in QUIET else 0
    return Outcome(
        replace(case, rows=case.rows[:0].copy()), incidents, delay, catch, bystanders, days, confusion, histogram
    )


def replay(bundle: Bundle, case: Case) -> Outcome:
    extracted = Extractor(case.networks).extract(case.rows)
    scores = Scores(extracted, bundle.malicious(extracted, Repeats()), bundle.autoencoder(extracted.features))
    return judge(case, scores, bundle.manifest.thresholds)
