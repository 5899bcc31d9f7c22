"""Takes each new file of the feed once, by its content."""

import hashlib
import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct, field

from chameleon_sensor.errors import UserError
from chameleon_trainer.feed import arrivals
from chameleon_trainer.feed.arrivals import Arrival
from chameleon_trainer.feed.catalogue import FOLDERS, Catalogue, Folder, Item, Sighting
from chameleon_trainer.feed.packets import holds_packets
from chameleon_trainer.feed.zeek import MISSING, Zeek
from chameleon_trainer.publish.workspace import load, save, sweep

SAVE_SECONDS = 30
MAX_JOBS = 8
BEING_WRITTEN = "it is still being written"


class Summary(Struct):
    """By each file's path in the feed, a remark or the reason."""

    taken: dict[str, str] = field(default_factory=dict)  # in this round
    moved: dict[str, str] = field(default_factory=dict)
    waiting: dict[str, str] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)


def default_jobs() -> int:
    return min(MAX_JOBS, os.cpu_count() or 1)


def _folder(name: str) -> Folder | None:
    return next((folder for folder in FOLDERS if name.startswith(f"{folder}/")), None)


def _site(name: str) -> str:
    """A subfolder is a site, and so is a file that is in none."""
    return "/".join(name.split("/")[:2])


def _hash(arrival: Arrival) -> Sighting:
    if _folder(arrival.name) is None:
        return Sighting(arrival.stamp, problem="it is not in benign/, malicious/ or unlabelled/")
    try:
        with arrival.path.open("rb") as file:
            return Sighting(arrival.stamp, hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        # No file has this stamp, so it is tried again: a change of permissions leaves the real one as it was.
        return Sighting((0, 0, 0), problem=f"it cannot be read ({error.strerror})")


class Intake:
    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.folder, self._say = folder, say
        self.catalogue = load(folder / "catalogue.json", Catalogue)
        self.summary = Summary()
        self._next_version = self.catalogue.version + 1

    def save(self) -> None:
        save(self.folder / "catalogue.json", self.catalogue)

    def run(self, feed: Path, zeek: Zeek | None, jobs: int) -> None:
        files = self.catalogue.files
        present = {arrival.name: arrival for arrival in arrivals.list_feed(feed)}
        for name, seen in list(files.items()):
            retry = zeek is not None and seen.zeek not in (None, zeek.setup)
            if retry or name not in present or present[name].stamp != seen.stamp:
                del files[name]
        fresh = [arrival for name, arrival in present.items() if name not in files]
        self.summary.waiting = {arrival.name: BEING_WRITTEN for arrival in fresh}

        sweep(self.folder)
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)
        pool = ThreadPoolExecutor(jobs)
        try:
            self._take(arrivals.finished(fresh), zeek, pool)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            if zeek:
                zeek.stop()
            pool.shutdown()
        self._place()
        self.summary.waiting = {name: why for name, why in self.summary.waiting.items() if name not in files}
        self.summary.set_aside = {name: seen.problem for name, seen in files.items() if seen.problem}
        self.save()

    def _take(self, ready: list[Arrival], zeek: Zeek | None, pool: ThreadPoolExecutor) -> None:
        catalogue = self.catalogue
        waiting = {arrival.name for arrival in ready if zeek is None and holds_packets(arrival.path)}
        self.summary.waiting |= dict.fromkeys(waiting, MISSING)
        ready = [arrival for arrival in ready if arrival.name not in waiting]
        copies: dict[str, list[Arrival]] = defaultdict(list)
        for arrival, seen in zip(ready, pool.map(_hash, ready), strict=True):
            if seen.content is None or seen.content in catalogue.items:
                catalogue.files[arrival.name] = seen
            else:
                copies[seen.content].append(arrival)
        if copies:
            self._say(f"Reading {len(copies):,} new file{'s' * (len(copies) > 1)}")
        saved = time.monotonic()
        results = pool.map(lambda content: self._convert(copies[content][0], content, zeek), copies)
        for (content, same), result in zip(copies.items(), results, strict=True):
            first = same[0]
            if first.changed():
                continue
            if isinstance(result, Item):
                catalogue.items[content], catalogue.version = result, self._next_version
                catalogue.files |= {arrival.name: Sighting(arrival.stamp, content) for arrival in same}
                count = f"{result.rows:,} {'hits' if result.intel else 'connections'}"
                self.summary.taken[first.name] = f"{count}; {result.note}" if result.note else count
            else:
                setup = zeek.setup if zeek and holds_packets(first.path) else None
                catalogue.files |= {arrival.name: Sighting(arrival.stamp, None, result, setup) for arrival in same}
            if time.monotonic() - saved > SAVE_SECONDS:
                self.save()
                saved = time.monotonic()

    def _convert(self, arrival: Arrival, content: str, zeek: Zeek | None) -> Item | str:
        """The stored file's entry, or why it is useless. A fault of this machine, such as a full disk, is raised."""
        from chameleon_trainer.feed.contents import read_file
        from chameleon_trainer.feed.storage import Storage

        (self.folder / "scratch").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder / "scratch") as scratch:
            try:
                found = read_file(arrival.path, zeek, Path(scratch))
            except FileNotFoundError:
                if not arrival.changed():
                    raise
                return "it was removed"
            except UserError as error:
                reason = str(error).replace(f"{scratch}/", "").replace(str(arrival.path), arrival.name)
                return reason.encode(errors="backslashreplace").decode()
        Storage(self.folder).put(content, found.rows, found.hits)
        return Item(
            path=arrival.name,
            folder=_folder(arrival.name) or "unlabelled",
            site=_site(arrival.name),
            intel=found.intel,
            rows=len(found.rows),
            taken=self._next_version,
            start=float(found.rows["ts"].min()),
            note=found.note,
        )

    def _place(self) -> None:
        """Follow files that were moved: that is how a wrong label is put right. A deleted file stays as it was."""
        places: dict[str, dict[Folder | None, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, seen in sorted(self.catalogue.files.items()):
            if seen.content:
                places[seen.content][_folder(name)].append(name)
        for content, found in places.items():
            item = self.catalogue.items[content]
            folder = "retracted" if "retracted" in found else next(name for name in FOLDERS if name in found)
            path = item.path if item.path in found[folder] else found[folder][0]
            remark = f"now in {folder}/"
            if folder == "benign" and "malicious" in found:
                folder, remark = "unlabelled", f"it is also {found['malicious'][0]}, so it counts as unlabelled"
            if (folder, _site(path)) != (item.folder, item.site):
                self.catalogue.version = self._next_version
                self.summary.moved[path] = remark
                item.folder, item.site, item.path, item.family = folder, _site(path), path, None
