"""The releases of a fleet. The work folder holds the truth; the published folder is written from it."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from chameleon_sensor.bundle.manifest import MANIFEST, STARTER, read_manifest, read_model
from chameleon_sensor.bundle.shelf import digest
from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged
from chameleon_sensor.update.index import Channel, Entry, head, own_version
from chameleon_trainer.publish import layout
from chameleon_trainer.publish.keys import ONLINE, Keys, expiry
from chameleon_trainer.publish.workspace import Stored, load, locked, save, sweep

HOSTED = 5  # the newest good releases of each channel are in the published folder; the work folder keeps all


class Ledger(Stored):
    serial: int = 0
    releases: list[Entry] = field(default_factory=list)
    expires: dict[str, float] = field(default_factory=dict)  # by role


def _hosted(releases: list[Entry]) -> set[Entry]:
    good = [entry for entry in releases if not entry.withdrawn]
    return {*good[-HOSTED:], *[entry for entry in good if entry.channel == "stable"][-HOSTED:]}


def _files(bundle: Path) -> dict[str, bytes]:
    models = {model.file: read_model(bundle, model) for model in read_manifest(bundle).models}
    return {MANIFEST: (bundle / MANIFEST).read_bytes(), **models}


class Repository:
    def __init__(self, work: Path, folder: Path) -> None:
        if work.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{work} is inside {folder}, which would publish the keys; keep the two apart")
        self.work, self.folder = work, folder
        self.keys = Keys(work / "keys")
        self.first_root = folder / "metadata" / "1.root.json"

    def ledger(self) -> Ledger:
        if not self.keys.folder.exists():
            raise UserError(f"{self.work} has no keys; run `chameleon-trainer adapt` first, or check --work")
        return load(self.work / "releases.json", Ledger)

    def expiries(self) -> dict[str, float]:
        """By role; nothing if that cannot be told."""
        try:
            return self.ledger().expires
        except UserError:
            return {}

    def live(self, channel: Channel) -> Path:
        """The bundle that gateways on the channel run."""
        entry = head(self.ledger().releases, channel)
        return self._bundle(entry) if entry else STARTER

    def next_version(self) -> str:
        day = datetime.now(UTC).strftime("%Y.%m.%d")
        taken = {entry.version for entry in self.ledger().releases} | {read_manifest(STARTER).version}
        return next(name for count in range(1, len(taken) + 2) if (name := f"{day}-{count}") not in taken)

    def renew(self) -> bool:
        """Sign the online roles anew and repair the folder. True if this first had to make the keys."""
        self.work.mkdir(parents=True, exist_ok=True)
        with locked(self.work / "repository.lock"):
            sweep(self.work, "keys")
            if new := not self.keys.folder.exists():
                if self.first_root.exists():
                    raise UserError(f"{self.folder} was published with keys that {self.work} lacks; check --work")
                self.keys.create()
        with self._changing():
            return new

    def publish(self, bundle: Path, channel: Channel, *, after: Path | None = None) -> Entry:
        """Release a bundle. With `after`, only if that is still the live one."""
        with self._changing() as ledger:
            if after is not None and after != self.live(channel):
                raise UserError("the live release changed while the candidate was in training; run another round")
            entry = Entry(read_manifest(bundle).version, digest(bundle), channel, int(time.time()), own_version())
            if any(other.version == entry.version for other in ledger.releases):
                raise UserError(f"version {entry.version} has been released before; give the bundle another")
            target = self._bundle(entry)
            target.parent.mkdir(exist_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            with staged(target) as draft:
                draft.mkdir()
                for name, content in _files(bundle).items():
                    (draft / name).write_bytes(content)
            ledger.releases.append(entry)
        return entry

    def promote(self, version: str | None = None) -> Entry:
        with self._changing() as ledger:
            entry = self._find(ledger, version) if version else head(ledger.releases, "canary")
            if entry is None or entry.channel == "stable":
                raise UserError(f"{entry.version} is stable already" if entry else "there is no release to promote")
            if entry.withdrawn:
                raise UserError(f"{entry.version} was withdrawn, so it cannot be promoted")
            place, stable = ledger.releases.index(entry), head(ledger.releases, "stable")
            if stable and ledger.releases.index(stable) > place:
                raise UserError(f"{entry.version} is older than the stable release {stable.version}; withdraw that")
            ledger.releases[place] = entry = replace(entry, channel="stable")
        return entry

    def withdraw(self, version: str) -> None:
        with self._changing() as ledger:
            entry = self._find(ledger, version)
            ledger.releases[ledger.releases.index(entry)] = replace(entry, withdrawn=True)

    def change_root(self, root_key: Path | None, rotate: Iterable[str] = ()) -> None:
        with self._changing():
            self.keys.advance(root_key, rotate)

    def _bundle(self, entry: Entry) -> Path:
        return self.work / "releases" / entry.version

    def _find(self, ledger: Ledger, version: str) -> Entry:
        for entry in ledger.releases:
            if entry.version == version:
                return entry
        raise UserError(f"there is no release {version!r}; `chameleon-trainer repository show` lists them")

    def _check_ownership(self) -> None:
        ours = {root.name: root.read_bytes() for root in self.keys.roots()}
        for root in self.folder.glob("metadata/*.root.json"):
            if root.read_bytes() != ours.get(root.name):
                causes = "check --work and --repository; if they are right, find out who wrote it, then delete it"
                raise UserError(f"{root} was not signed from {self.work}; {causes}")

    @contextmanager
    def _changing(self) -> Iterator[Ledger]:
        """The ledger is saved before the folder is written, so the next call finishes what a kill cut short."""
        self.ledger()
        with locked(self.work / "repository.lock"):
            self._check_ownership()
            ledger = self.ledger()
            yield ledger
            files: dict[str, bytes] = {}
            for entry in _hosted(ledger.releases):
                content = _files(self._bundle(entry))
                if digest(self._bundle(entry)) != entry.digest:
                    raise UserError(f"{self._bundle(entry)} has changed; restore it, or withdraw {entry.version}")
                files |= {entry.target(name): data for name, data in content.items()}
            # Counting in seconds keeps versions rising even after the work folder is restored from a backup.
            ledger.serial = max(ledger.serial + 1, int(time.time()))
            save(self.work / "releases.json", ledger)
            layout.write(self.folder, self.keys, ledger.serial, ledger.releases, files)
            ledger.expires = {role: expiry(role).timestamp() for role in ONLINE}
            ledger.expires["root"] = self.keys.root().expires.timestamp()
            save(self.work / "releases.json", ledger)
            self.keys.discard_retired()
            sweep(self.work, "releases.json")
            sweep(self.work / "releases")
