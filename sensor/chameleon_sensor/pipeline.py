"""Blocks of connections in, incidents out. It does no I/O, and its results do not depend on how a log is cut."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chameleon_sensor.bundle.load import Bundle
from chameleon_sensor.features.extract import Extracted, Extractor
from chameleon_sensor.history import table
from chameleon_sensor.history.census import PrefixGuess, describe_device
from chameleon_sensor.history.locality import Locality
from chameleon_sensor.incidents.clue import out_of_character
from chameleon_sensor.incidents.describe import describe
from chameleon_sensor.incidents.ledger import Ledger
from chameleon_sensor.incidents.sieve import Sieve
from chameleon_sensor.read.block import Block
from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import KINDS, ROLES, Incident, Status
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.score.graph import Floats
from chameleon_sensor.score.reasons import reasons
from chameleon_sensor.score.repeats import Repeats

DEFAULT_POLICY = Policy()


@dataclass(frozen=True, slots=True)
class Scores:
    """One of each for every row. They mean nothing where `extracted.local` is false."""

    extracted: Extracted
    malicious: Floats
    anomaly: Floats

    def enter(self, ledger: Ledger, names: dict[int, str]) -> None:
        arrays = self.extracted.notes, self.extracted.features, self.malicious, self.anomaly
        notes, features, malicious, anomaly = (array.ctypes.data for array in arrays)
        ledger.run(self.extracted.rows, notes, features, malicious, anomaly, names)


@dataclass(frozen=True, slots=True)
class Tally:
    connections: int  # an open one counts when its final row comes
    no_local_end: int
    likely_prefix: str | None  # the network that probably needs configuring as local
    devices: int
    on_probation: int


def in_order(incidents: Iterable[Incident]) -> list[Incident]:
    return sorted(incidents, key=lambda incident: (incident.detected_at, incident.id))


class Pipeline:
    def __init__(self, bundle: Bundle, policy: Policy = DEFAULT_POLICY) -> None:
        self._bundle, self._policy = bundle, policy
        self._extractor = Extractor(policy.networks)
        self._ledger = Ledger(bundle.manifest.thresholds, Sieve(policy))
        self._ledger.decide(policy.closed, 0, 0)
        self._repeats = Repeats()
        self._tables = self._extractor.tables | self._repeats.tables | self._ledger.tables
        self._saved_at = 0
        self._connections = self._no_local_end = 0
        self._prefixes = PrefixGuess()
        self._hidden: Counter[str] = Counter()
        self._ended: list[Incident] = []
        self._described: dict[tuple[int, ...], Device] = {}  # kept until the device has another row

    @property
    def clock(self) -> float:
        """The log's clock, in seconds since 1970; 0 before the first row."""
        return self._extractor.clock.wall

    def _anomaly_as_evidence(self, features: Floats) -> Floats:
        scores, odd = np.zeros(len(features), np.float32), np.flatnonzero(out_of_character(features))
        scores[odd] = self._bundle.autoencoder(features.take(odd, axis=0))
        return scores

    def feed(self, block: Block, *, every_score: bool = True) -> Scores:
        """Without `every_score`, the anomaly score is 0 where it could not be evidence. The incidents are the same."""
        extracted = self._extractor.extract(block.rows, block.names)
        features = extracted.features
        anomaly = self._bundle.autoencoder(features) if every_score else self._anomaly_as_evidence(features)
        scores = Scores(extracted, self._bundle.malicious(extracted, self._repeats), anomaly)
        scores.enter(self._ledger, block.names)
        self._describe_closed()
        self._connections += len(block.rows) - int(np.count_nonzero(block.rows["interim"]))
        if extracted.foreign:
            self._no_local_end += len(extracted.foreign)
            self._prefixes.observe(block.rows, extracted.foreign)
        return scores

    def _describe(self, case: dict[str, Any], status: Status) -> Incident:
        bundle, known_attack = self._bundle, any(case["kinds"][KINDS.index("anomaly") + 1 :])
        graph = bundle.classifier if known_attack else bundle.autoencoder
        suspect = ROLES[case["role"]] == "suspect"
        return describe(
            case,
            status,
            name=self._ledger.sieve.name(case["high"], case["low"], case["mac"]),
            reasons=reasons(graph, case["features"], bundle.manifest.usual, odds=known_attack) if suspect else [],
            model=bundle.manifest.version,
        )

    def _describe_closed(self) -> None:
        """At once, since a case takes several times the memory of its incident."""
        self._ended += [self._describe(case, "closed") for case in self._ledger.closed]
        self._ledger.closed.clear()

    def incidents(self, *, urgent: bool = False) -> list[Incident]:
        """Those that changed since they were last returned; if `urgent`, just those that opened, rose or closed."""
        ledger = self._ledger
        slots = set(ledger.raised if urgent else ledger.changed)
        self._describe_closed()
        found, self._ended = self._ended, []
        found += [self._describe(ledger.case(slot), "open") for slot in sorted(slots)]
        ledger.raised.clear()
        ledger.changed.difference_update(slots)
        return found

    def open_incidents(self) -> list[Incident]:
        return [self._describe(self._ledger.case(slot), "open") for slot in self._ledger.open_slots()]

    def use(self, bundle: Bundle) -> None:
        """Score with another bundle from the next row on. History and evidence stay."""
        self._bundle = bundle
        self._ledger.weigh_by(bundle.manifest.thresholds)

    def configure(self, policy: Policy) -> None:
        sieve, locality = Sieve(policy), Locality(policy.networks)
        self._hidden = Counter(self.hidden())
        self._policy, self._ledger.sieve, self._extractor.locality = policy, sieve, locality
        self._ledger.decide(policy.closed, self._extractor.clock.now, self.clock)

    def changes(self, *, full: bool = False) -> bytes:
        """The history and evidence that have changed since the last call, or all of them."""
        saved = table.save(self._tables, 0 if full else self._saved_at)
        self._saved_at = self._extractor.clock.now
        return saved

    def restore(self, changes: Iterable[bytes]) -> None:
        """On a new pipeline, take up the last full set of changes and each later one, in order."""
        table.load(self._tables, changes)
        self._extractor.roster.reindex()
        self._ledger.reindex()
        self._saved_at = self._extractor.clock.now
        self.configure(self._policy)

    def devices(self) -> list[Device]:
        roster, memory = self._extractor.roster, self._extractor.memory
        tracked, _ = roster.census(self._extractor.clock.now)
        before, self._described = self._described, {}
        for slot in tracked:
            member = roster.member(slot)
            version = member["serial"], member["rows"], member["stamp"]
            self._described[version] = before.get(version) or describe_device(member, memory.past(slot))
        return list(self._described.values())

    def hidden(self) -> dict[str, int]:
        """By the id of each rule, the suspicious connections that it has hidden since this pipeline was made."""
        counts = self._hidden.copy()
        for rule, hidden in self._ledger.sieve.hidden():
            counts[rule] += hidden
        return dict(counts)

    def tally(self) -> Tally:
        tracked, waiting = self._extractor.roster.census(self._extractor.clock.now)
        return Tally(self._connections, self._no_local_end, self._prefixes.likeliest, len(tracked), waiting)
