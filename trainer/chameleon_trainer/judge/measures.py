"""What an owner would have felt, summed over cases."""

import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from chameleon_trainer.judge.cases import QUIET
from chameleon_trainer.judge.replay import Outcome

Share = tuple[int, int]  # so many, of so many


class Connections(Struct, frozen=True):
    """Per connection that a local device opened. A measure is None where it has nothing to divide by."""

    benign: int
    malicious: int
    precision: float | None
    recall: float | None
    f1: float | None


class Measures(Struct, frozen=True):
    false_incidents: int
    benign_device_days: float
    false_per_device_day: float | None
    low_severity_per_device_day: float | None
    setups_flagged: Share
    upsets_flagged: Share
    exposed_hosts_blamed: Share
    infected_caught: Share
    grafts_caught: Share
    median_seconds_to_catch_a_graft: int | None  # a miss counts as never
    disguised_grafts_caught: Share
    bystanders_blamed: int
    most_incidents_for_one_graft: int
    floods_caught_and_victim_not_blamed: Share
    kind_right: Share  # of the caught attacks whose kind is known
    connections_as_recorded: Connections
    connections_in_grafts: Connections


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


def _connections(outcomes: Sequence[Outcome]) -> Connections:
    (passed, false), (missed, found) = sum((it.confusion for it in outcomes), np.zeros((2, 2), int)).tolist()
    precision, recall = _ratio(found, found + false), _ratio(found, found + missed)
    f1 = None if recall is None else _ratio(2 * found, 2 * found + false + missed)
    return Connections(passed + false, missed + found, None if recall is None else precision, recall, f1)


def _share(hits: Iterable[object]) -> Share:
    flags = list(map(bool, hits))
    return sum(flags), len(flags)


def summarise(outcomes: Iterable[Outcome]) -> Measures:
    outcomes = list(outcomes)

    def of(*kinds: str) -> list[Outcome]:
        return [outcome for outcome in outcomes if outcome.case.kind in kinds]

    false, days = sum(it.false_alerts for it in of("benign")), sum(it.device_days for it in of("benign"))
    median = statistics.median([it.delay for it in of("graft")] or [math.inf])
    return Measures(
        false_incidents=false,
        benign_device_days=round(days, 1),
        false_per_device_day=_ratio(false, days),
        low_severity_per_device_day=_ratio(sum(len(it.incidents) for it in of("benign")) - false, days),
        setups_flagged=_share(it.false_alerts for it in of("setup")),
        upsets_flagged=_share(it.false_alerts for it in of("upset")),
        exposed_hosts_blamed=_share(it.false_alerts for it in of("exposed")),
        infected_caught=_share(it.catch for it in of("infected")),
        grafts_caught=_share(it.catch for it in of("graft")),
        median_seconds_to_catch_a_graft=round(median) if median < math.inf else None,
        disguised_grafts_caught=_share(it.catch for it in of("disguised")),
        bystanders_blamed=sum(it.bystanders for it in of("infected", "graft", "disguised")),
        most_incidents_for_one_graft=max((len(it.alerts) for it in of("graft")), default=0),
        floods_caught_and_victim_not_blamed=_share(it.catch and not it.false_alerts for it in of("flood")),
        kind_right=_share(it.catch.kind == it.case.attack_kind for it in outcomes if it.catch and it.case.attack_kind),
        connections_as_recorded=_connections(of(*(set(QUIET) - {"upset"}), "infected")),
        connections_in_grafts=_connections(of("graft")),
    )
