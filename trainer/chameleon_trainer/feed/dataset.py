"""The captures as streams, one for each site, and the choice of those that are held out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chameleon_sensor.read.block import ROW, Label, Rows
from chameleon_sensor.read.hashing import mix
from chameleon_trainer.feed import intel
from chameleon_trainer.feed.catalogue import Catalogue, Folder, Item
from chameleon_trainer.feed.storage import Storage

HOLD_OUT_ONE_IN = 4
MOST_OVERLAP = 0.1  # of a held-out capture's rows, the share that training may have seen in other files

Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]


@dataclass
class Stream:
    """One site's connections in time order. Every array has an entry for each row."""

    site: str
    folder: Folder
    contents: list[str]
    paths: list[str]
    rows: Rows
    hits: Flags
    capture: NDArray[np.int32]  # into `contents`
    position: NDArray[np.int32]  # the row's place in its capture
    held_out: Flags
    trainable: Flags  # neither held out nor a copy of a row that is


def keys(rows: Rows) -> Keys:
    """The same for the same connection in any file. Uids will not do: each run of Zeek makes its own."""
    names = ("orig_hi", "orig_lo", "resp_hi", "resp_lo", "orig_p", "resp_p", "proto", "interim")
    return mix(*(rows[name] for name in names), rows["ts"].view(np.uint64), rows["duration"].view(np.uint64))


def _among(wanted: Keys, ordered: Keys) -> Flags:
    if not len(ordered):
        return np.zeros(len(wanted), bool)
    found: Flags = ordered[np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)] == wanted
    return found


class Dataset:
    def __init__(self, catalogue: Catalogue, storage: Storage) -> None:
        self.catalogue, self.storage = catalogue, storage

    def hold_out(self) -> None:
        """Decide, once and for good, which new captures only judge.

        In each folder that is the second capture and then one in four. Attacks that arrive together are counted by
        themselves, so that there is something to judge a new family on.
        """
        captures = self.catalogue.captures()
        fresh = [content for content, item in captures.items() if item.held_out is None]
        fresh.sort(key=lambda content: (captures[content].site, captures[content].start, content))
        batches: dict[tuple[Folder, bool], list[str]] = defaultdict(list)
        for content in fresh:
            item = captures[content]
            attack = item.folder == "malicious" or (self._rows(content)["label"] == Label.MALICIOUS).any()
            batches[item.folder, bool(attack)].append(content)
        for (folder, attack), batch in batches.items():
            earlier = sum(item.folder == folder and item.held_out is not None for item in self.catalogue.items.values())
            for place, content in enumerate(batch, 0 if attack and len(batch) > 1 else earlier):
                captures[content].held_out = place % HOLD_OUT_ONE_IN == 1
        if chosen := [content for content in fresh if captures[content].held_out]:
            trained = self._keys(held_out=False)
            for content in chosen:
                captures[content].held_out = bool(_among(keys(self._rows(content)), trained).mean() <= MOST_OVERLAP)

    def streams(self) -> Iterator[Stream]:
        sites: dict[tuple[Folder, str], dict[str, Item]] = defaultdict(dict)
        for content, item in sorted(self.catalogue.captures().items(), key=lambda pair: (pair[1].taken, pair[1].start)):
            sites[item.folder, item.site][content] = item
        hits: dict[str, list[Rows]] = defaultdict(lambda: [np.zeros(0, ROW)])
        for content, item in self.catalogue.items.items():
            if item.intel and item.active:
                hits[_shared_folder(item)].append(self._rows(content))
        reserved = self._keys(held_out=True)
        for (folder, site), items in sorted(sites.items()):
            beside = np.concatenate(hits[_shared_folder(next(iter(items.values())))], dtype=ROW)
            yield self._stream(site, folder, items, beside, reserved)

    def _stream(self, site: str, folder: Folder, items: dict[str, Item], beside: Rows, reserved: Keys) -> Stream:
        parts, own_hits = zip(*(self.storage.get(content, item.rows) for content, item in items.items()), strict=True)
        capture = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
        position = np.concatenate([np.arange(len(part), dtype=np.int32) for part in parts])
        # Zeek writes a row when its connection ends. The running maximum keeps each file in its own order.
        written = np.concatenate([np.maximum.accumulate(part["ts"] + part["duration"]) for part in parts])
        rows = np.concatenate(parts, dtype=ROW)
        del parts

        # Files that grew, or were exported for overlapping times, repeat rows. The newest verdict on each stands.
        identities, same = np.unique(keys(rows), return_inverse=True)
        newest, verdict = np.zeros(len(identities), np.int32), np.zeros(len(identities), np.uint8)
        held_out, judged = np.zeros(len(identities), bool), rows["label"] != Label.NONE
        newest[same] = capture
        verdict[same[judged]] = rows["label"][judged]
        held_out[same[np.array([bool(item.held_out) for item in items.values()])[capture]]] = True
        rows["label"] = np.where(judged, rows["label"], verdict[same])

        kept = np.flatnonzero(capture == newest[same])
        order = kept[np.argsort(written[kept], kind="stable")]
        rows, same = rows[order], same[order]
        hits = np.concatenate(own_hits)[order] | intel.match(rows, beside)
        trainable = ~_among(identities, reserved)[same]
        paths = [item.path for item in items.values()]
        return Stream(
            site, folder, list(items), paths, rows, hits, capture[order], position[order], held_out[same], trainable
        )

    def _rows(self, content: str) -> Rows:
        return self.storage.get(content, self.catalogue.items[content].rows)[0]

    def _keys(self, *, held_out: bool) -> Keys:
        chosen = [content for content, item in self.catalogue.captures().items() if item.held_out == held_out]
        return np.sort(np.concatenate([np.zeros(0, np.uint64), *(keys(self._rows(content)) for content in chosen)]))


def _shared_folder(item: Item) -> str:
    """An intel.log speaks for its site, or if it is in none, for the files that lie beside it."""
    return item.folder if item.site == item.path else item.site
