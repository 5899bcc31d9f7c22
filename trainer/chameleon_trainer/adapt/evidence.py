"""How a bundle does on the feed's own captures. The ensemble's labels have no say in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from chameleon_sensor.bundle.load import Bundle
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.present.text import seconds_of
from chameleon_sensor.read.block import Block, Label, Rows
from chameleon_sensor.read.hashing import mix
from chameleon_sensor.records.address import unpack
from chameleon_sensor.records.incident import Incident
from chameleon_trainer.feed.dataset import Flags
from chameleon_trainer.feed.ranking import Source
from chameleon_trainer.feed.sites import Site

BLOCK_ROWS = 16_384

Episode = tuple[str, str]  # a capture's path or a site's, and a device in it


@dataclass
class Showing:
    false_incidents: int = 0
    attacks: set[Episode] = field(default_factory=set)
    caught: set[Episode] = field(default_factory=set)
    # The devices with an incident against them that only a file's folder contradicts, and those where it is `high`.
    accused: set[Episode] = field(default_factory=set)
    damned: set[Episode] = field(default_factory=set)
    false_anomalies: int = 0  # the false incidents that are the autoencoder's


def _alerts(bundle: Bundle, rows: Rows, shown: Flags) -> tuple[list[Incident], Flags]:
    """The alerting incidents, and which rows a local device opened."""
    pipeline, outbound = Pipeline(bundle), np.zeros(len(rows), bool)
    for start in range(0, len(rows), BLOCK_ROWS):
        if len(places := start + np.flatnonzero(shown[start : start + BLOCK_ROWS])):
            outbound[places] = pipeline.feed(Block(rows[places])).extracted.outbound
    return [incident for incident in pipeline.incidents() if incident.alerts], outbound


def _cited(incidents: list[Incident], rows: Rows) -> Iterator[list[int]]:
    """For each incident, the places of the rows that it cites."""
    near = np.flatnonzero(np.isin(rows["ts"], [one.ts for incident in incidents for one in incident.evidence.cited]))
    places = dict(
        zip(zip(rows["uid"][near].tolist(), rows["ts"][near].tolist(), strict=True), near.tolist(), strict=True)
    )
    for incident in incidents:
        yield [places[key] for one in incident.evidence.cited if (key := (one.uid.encode(), one.ts)) in places]


def _attacks(site: Site, positive: Flags) -> Iterator[tuple[Episode, float, float]]:
    """Each device's attack in each capture, with its first and last moments."""
    places = np.flatnonzero(positive)
    rows, capture = site.stream.rows, site.stream.capture[places]
    high, low, start = rows["orig_hi"][places], rows["orig_lo"][places], rows["ts"][places]
    _, first, same = np.unique(mix(high, low, capture.astype(np.uint64)), return_index=True, return_inverse=True)
    starts, ends = np.full(len(first), np.inf), np.zeros(len(first))
    np.minimum.at(starts, same, start)
    np.maximum.at(ends, same, start + rows["duration"][places])
    for place, since, until in zip(first, starts, ends, strict=True):
        yield (site.stream.paths[capture[place]], unpack(int(high[place]), int(low[place]))), since, until


def _replay(bundle: Bundle, site: Site, shown: Flags, judged: Flags, showing: Showing) -> None:
    rows, truth = site.stream.rows, np.where(judged, site.labels.trusted, Label.NONE)
    incidents, outbound = _alerts(bundle, rows, shown)
    suspected: dict[str, list[Incident]] = {}
    for incident, cited in zip(incidents, _cited(incidents, rows), strict=True):
        if Label.BENIGN in truth[cited] and Label.MALICIOUS not in site.labels.trusted[cited]:
            showing.false_incidents += 1
            showing.false_anomalies += incident.kind == "anomaly"
            if incident.role == "suspect" and Source.COLUMN not in site.labels.source[cited]:
                showing.accused.add((site.stream.site, incident.device))
                if incident.severity == "high":
                    showing.damned.add((site.stream.site, incident.device))
        elif incident.role == "suspect":
            suspected.setdefault(incident.device, []).append(incident)
    for episode, since, until in _attacks(site, (truth == Label.MALICIOUS) & outbound):
        showing.attacks.add(episode)
        for incident in suspected.get(episode[1], ()):
            if seconds_of(incident.evidence.first_seen) <= until and since < seconds_of(incident.last_seen) + 1:
                showing.caught.add(episode)


def on_held_out(bundle: Bundle, sites: list[Site]) -> Showing:
    """The site's other captures give its devices their past, but none of their attacks, which training has seen."""
    showing = Showing()
    for site in sites:
        if (held_out := site.stream.held_out).any():
            _replay(bundle, site, held_out | (site.labels.label != Label.MALICIOUS), held_out, showing)
    return showing


def on_everything(bundle: Bundle, sites: list[Site]) -> Showing:
    """Doing well here proves nothing, since a candidate has trained on most of it; doing badly is proof enough."""
    showing = Showing()
    for site in sites:
        everything = np.ones(len(site.stream.rows), bool)
        _replay(bundle, site, everything, everything, showing)
    return showing
