"""Sets thresholds from a budget of false incidents, on scenes that the scoring trees were not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chameleon_sensor.bundle.manifest import Thresholds
from chameleon_sensor.incidents.clue import out_of_character
from chameleon_sensor.pipeline import Scores
from chameleon_sensor.records.incident import ROLES, SEVERITIES
from chameleon_trainer.judge.verdicts import cases_of
from chameleon_trainer.recipe.scene import Scene

# Of simulated devices, which have an upset every other day. A stricter budget costs more of the recorded attacks.
FALSE_PER_DEVICE_DAY = 0.0025
ANOMALY_ALLOWANCE = 0.05  # how many more false incidents the autoencoder may add, as a share of that budget
ANOMALY_MARGIN = 1.3  # devices in a whole site are busier than in a scene, and react to each other
MALICIOUS = 0.6, 0.7  # recorded attacks score lower than simulated ones, so a higher threshold is slow on them
ALERTS = tuple(np.round(np.geomspace(0.8, 12.8, 41), 2).tolist())
# Of the benign rows that are out of character:
ANOMALY_SHARES = 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0
NEVER = 1e30
SOON = 10  # rows


@dataclass(frozen=True, eq=False)
class Rehearsal:
    scene: Scene
    scores: Scores

    def alerts(self, thresholds: Thresholds) -> list[float]:
        """When each alert against a suspect is raised."""
        scores = self.scores
        if not (scores.malicious > thresholds.malicious).any() and not (scores.anomaly > thresholds.anomaly).any():
            return []
        cases = cases_of(scores, thresholds)
        return [
            case["detected_at"]
            for case in cases
            if ROLES[case["role"]] == "suspect" and SEVERITIES[case["severity"] - 1] != "low"
        ]

    def merit(self, thresholds: Thresholds) -> float:
        """For an attack: 0 if it is missed, and from a half to 1 by how soon it is caught."""
        if not (times := self.alerts(thresholds)):
            return 0
        rows = self.scene.extracted.rows
        return 0.5 + 0.5 * SOON / (SOON + int(np.count_nonzero(rows["ts"] + rows["duration"] < min(times))))


@dataclass(frozen=True)
class Calibration:
    thresholds: Thresholds
    false_incidents: int  # scenes with any
    device_days: float
    attacks_caught: int
    attacks: int


def _lowest_alert(harmless: Sequence[Rehearsal], malicious: float, allowed: float, least: float) -> Thresholds:
    for alert in [least, *(alert for alert in ALERTS if alert > least)]:
        thresholds = Thresholds(malicious, NEVER, alert)
        harmless = [rehearsal for rehearsal in harmless if rehearsal.alerts(thresholds)]
        if len(harmless) <= allowed:
            break
    return thresholds


def calibrate(rehearsals: Sequence[Rehearsal], floor: Thresholds | None = None) -> Calibration:
    """With a `floor`, keep its thresholds unless the budget needs a higher one."""
    harmless = [each for each in rehearsals if not each.scene.attack]
    attacks = [each for each in rehearsals if each.scene.positive.any()]
    days = sum(each.scene.device_days for each in harmless)
    allowed = FALSE_PER_DEVICE_DAY * days
    if floor:
        trees = _lowest_alert(harmless, floor.malicious, 1.5 * allowed + 3, floor.alert)
    else:
        options = [_lowest_alert(harmless, malicious, allowed, ALERTS[0]) for malicious in MALICIOUS]
        trees = max(options, key=lambda thresholds: sum(each.merit(thresholds) for each in attacks))

    quiet = [each for each in harmless if not each.alerts(trees)]
    unusual = np.concatenate([it.scores.anomaly[out_of_character(it.scene.extracted.features)] for it in harmless])
    flagged = quiet
    for share in ANOMALY_SHARES:
        anomaly = float(np.quantile(unusual, 1 - share)) if len(unusual) else NEVER
        flagged = [each for each in flagged if each.alerts(Thresholds(trees.malicious, anomaly, trees.alert))]
        if len(flagged) <= ANOMALY_ALLOWANCE * allowed:
            break
    both = Thresholds(trees.malicious, round(ANOMALY_MARGIN * anomaly, 4), trees.alert)
    false = len(harmless) - len(quiet) + sum(bool(each.alerts(both)) for each in flagged)
    return Calibration(both, false, round(days, 1), sum(bool(each.alerts(both)) for each in attacks), len(attacks))
