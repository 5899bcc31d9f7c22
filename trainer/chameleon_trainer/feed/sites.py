"""The whole data set, labelled. Nothing that is held out has a say in a label that training sees."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from chameleon_sensor.features.extract import Extractor
from chameleon_sensor.read.block import Label, Proto, Rows
from chameleon_trainer.data.captures import Capture
from chameleon_trainer.feed.dataset import Dataset, Flags, Stream
from chameleon_trainer.feed.labeller import Labeller
from chameleon_trainer.feed.ranking import Labels

MOST_GRAFTED = 200  # attack captures of one site, the newest


@dataclass(frozen=True)
class Site:
    stream: Stream
    labels: Labels

    def labelled(self, chosen: Flags) -> Rows:
        rows = self.stream.rows[chosen]
        rows["label"] = self.labels.label[chosen]
        return rows

    def for_training(self, name: str) -> list[Capture]:
        """The site as it was; then each of its attacks alone, so that a later family is grafted like the first."""
        stream = self.stream
        rows = self.labelled(stream.trainable)
        positive, capture = rows["label"] == Label.MALICIOUS, stream.capture[stream.trainable]
        if not positive.any():
            return [Capture(name, name, "benign", None, rows)] if rows["label"].any() else []
        attacks = [rows[positive & (capture == number)] for number in np.unique(capture[positive])[-MOST_GRAFTED:]]
        others = [Capture(f"{name}.{n}", family(it), "attack", None, it) for n, it in enumerate(attacks[1:], 1)]
        return [Capture(name, family(attacks[0]), "infected", None, rows), *others]


def family(attack: Rows) -> str:
    """An attack's commonest protocol and port; nothing if there are no rows."""
    if not len(attack):
        return ""
    proto, port = divmod(int(np.bincount(attack["proto"].astype(np.intp) << 16 | attack["resp_p"]).argmax()), 1 << 16)
    return f"{Proto(proto).name.lower()}/{port}"


def _part(array: Rows, chosen: Flags) -> Rows:
    return array if chosen.all() else array[chosen]


def _rank(stream: Stream, labeller: Labeller) -> Labels:
    labels, trainable = Labels.from_column(stream.rows["label"]), stream.trainable
    if stream.held_out.any():
        seen = Extractor().extract(stream.rows)
        labels = labeller.rank(seen, stream.folder, stream.hits, stream.site)
        labeller.study(seen, labels, stream.held_out, left_out=True)
        del seen
    if trainable.any():
        seen = Extractor().extract(_part(stream.rows, trainable))
        own = labeller.rank(seen, stream.folder, stream.hits[trainable], stream.site)
        labeller.study(seen, own)
        labels.label[trainable], labels.source[trainable] = own.label, own.source
    return labels


def _complete(site: Site, labeller: Labeller) -> None:
    labels, trainable = site.labels, site.stream.trainable
    own = Labels(labels.label[trainable], labels.source[trainable])
    if own.open.any():
        labeller.complete(Extractor().extract(_part(site.stream.rows, trainable)), own)
        labels.label[trainable], labels.source[trainable] = own.label, own.source


def _store(site: Site, dataset: Dataset) -> None:
    stream, labels = site.stream, site.labels
    order = np.argsort(stream.capture, kind="stable")
    bounds = np.searchsorted(stream.capture[order], np.arange(1, len(stream.contents)))
    for content, own in zip(stream.contents, np.split(order, bounds), strict=True):
        part = Labels(labels.label[own], labels.source[own])
        columns = {"row": stream.position[own], "uid": stream.rows["uid"][own]}
        dataset.storage.put_labels(content, columns | part.names())
        dataset.catalogue.items[content].family = family(stream.rows[own[part.label == Label.MALICIOUS]])


def label_sites(dataset: Dataset, labeller: Labeller) -> list[Site]:
    streams = list(dataset.streams())
    for stream in streams:
        labeller.know(_part(stream.rows, stream.trainable), stream.folder)
    sites = [Site(stream, _rank(stream, labeller)) for stream in streams]
    for site in sites:
        _complete(site, labeller)
        _store(site, dataset)
    return sites


def count_labels(sites: list[Site]) -> dict[str, int]:
    return dict(sum((Counter(site.labels.counts()) for site in sites), Counter[str]()))
