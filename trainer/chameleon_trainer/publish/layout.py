"""Writes the published folder, in an order that leaves it valid after every step.

New files get new names, and the timestamp, which leads to all the others, is replaced last. Nothing is ever read
back to be signed: whoever can write to the web server's folder gains no signature by it.
"""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec
from tuf.api.metadata import Metadata, MetaFile, Snapshot, TargetFile, Targets, Timestamp

from chameleon_sensor.files import sync, write_atomically
from chameleon_sensor.update.index import FIELD, Entry, Index
from chameleon_trainer.publish.keys import Keys, expiry, sign
from chameleon_trainer.publish.workspace import sweep

GENERATIONS = 3  # of metadata, so that a gateway in the middle of a check still finds its files


def _put(file: Path, content: bytes) -> None:
    if file.is_file() and file.read_bytes() == content:
        return
    missing = [folder for folder in file.parents if not folder.exists()]
    file.parent.mkdir(parents=True, exist_ok=True)
    for folder in missing:
        sync(folder.parent)
    write_atomically(file, content)


def write(folder: Path, keys: Keys, serial: int, releases: list[Entry], files: Mapping[str, bytes]) -> None:
    """Publish `files` as targets. The three online roles all take `serial` as their version."""
    metadata = folder / "metadata"
    index = msgspec.json.decode(msgspec.json.encode(Index(signed_at=int(time.time()), releases=releases)))
    targets = Targets(serial, expires=expiry("targets"), unrecognized_fields={FIELD: index})
    for name, content in files.items():
        target = targets.targets[name] = TargetFile.from_data(name, content, ["sha256"])
        file = folder / "targets" / name
        _put(file.with_name(f"{target.hashes['sha256']}.{file.name}"), content)

    signed_targets = sign(Metadata(targets), keys.signers("targets"))
    meta = {"targets.json": MetaFile.from_data(serial, signed_targets, ["sha256"])}
    signed_snapshot = sign(Metadata(Snapshot(serial, expires=expiry("snapshot"), meta=meta)), keys.signers("snapshot"))
    snapshot = MetaFile.from_data(serial, signed_snapshot, ["sha256"])
    timestamp = Timestamp(serial, expires=expiry("timestamp"), snapshot_meta=snapshot)
    signed_timestamp = sign(Metadata(timestamp), keys.signers("timestamp"))

    _put(metadata / f"{serial}.targets.json", signed_targets)
    _put(metadata / f"{serial}.snapshot.json", signed_snapshot)
    _put(metadata / "timestamp.json", signed_timestamp)
    for root in keys.roots():
        _put(metadata / root.name, root.read_bytes())
    _prune(folder, serial, {folder / "targets" / Path(name).parent for name in files})


def _prune(folder: Path, serial: int, hosted: set[Path]) -> None:
    for role in ("targets", "snapshot"):
        older = set(folder.glob(f"metadata/*.{role}.json")) - {folder / f"metadata/{serial}.{role}.json"}
        for file in sorted(older, reverse=True)[GENERATIONS - 1 :]:
            file.unlink()
    for bundle in set(folder.glob(f"targets/bundles/{'[0-9a-f]' * 16}")) - hosted:
        shutil.rmtree(bundle)
    for place in (folder / "metadata", *hosted):
        sweep(place)
