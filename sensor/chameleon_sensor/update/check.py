"""One check for a new model: verify, download, try, install. Whatever fails, the model in use stays."""

import time
from dataclasses import dataclass
from pathlib import Path

from chameleon_sensor.bundle.manifest import STARTER, read_manifest
from chameleon_sensor.bundle.shelf import Check, Release, Shelf
from chameleon_sensor.config.settings import Config
from chameleon_sensor.errors import UserError
from chameleon_sensor.update.index import Channel, Entry, head
from chameleon_sensor.update.refusal import Refused
from chameleon_sensor.update.site import read_site
from chameleon_sensor.update.source import Source


@dataclass(frozen=True)
class Order:
    url: str
    trust: Path
    channel: Channel = "stable"
    force: bool = False  # overrules a block and the trial


def check(state: Path, order: Order, config: Config | None = None) -> Check:
    """Follow the channel, and record the result on the shelf. `config` stands in until the daemon has run."""
    shelf = Shelf(state)
    with shelf.checking() as incoming:
        try:
            result = _follow(shelf, order, incoming / "bundle", config or Config())
        except Refused as refusal:
            result = Check(time.time(), "failed", refusal.cause, str(refusal))
        except UserError as error:
            result = Check(time.time(), "failed", "storage", str(error))
        except OSError as error:
            result = Check(time.time(), "failed", "storage", f"{error.filename or state}: {error.strerror}")
        shelf.record(result)
    return result


def _follow(shelf: Shelf, order: Order, bundle: Path, config: Config) -> Check:
    source = Source(order.url, order.trust, shelf.folder / "trusted")
    releases = source.index().releases
    wanted, contents = head(releases, order.channel), shelf.read()
    current = contents.releases[-1] if contents.releases else None
    withdrawn = {entry.digest for entry in releases if entry.withdrawn}
    recalled = current.version if current and current.digest in withdrawn else None
    note = f"{recalled} was withdrawn; " if recalled else ""
    try:
        if wanted and current and current.digest == wanted.digest and shelf.intact(current):
            return Check(time.time(), "current", None, f"{wanted.version} is already current")
        if wanted and (order.force or wanted.digest not in contents.blocked):
            # A withdrawn model is no yardstick: beside one that is blind, any good one looks noisy.
            waiver = "by --force" if order.force else "as the model before it was withdrawn" if recalled else None
            trial = _fetch(shelf, source, wanted, bundle, config, waiver)
            release = Release(wanted.version, wanted.digest, time.time(), source.url, order.channel, trial)
            shelf.install(bundle, release)
            return Check(time.time(), "installed", None, f"{note}installed {wanted.version} (trial: {trial})")
    finally:
        shelf.remove(withdrawn)
    using = f"using {read_manifest(shelf.current()).version}"
    if wanted is None:
        return Check(time.time(), "current", None, f"{note}the {order.channel} channel has no release; {using}")
    return Check(time.time(), "blocked", None, f"{note}{wanted.version} was rolled back here and is blocked; {using}")


def _fetch(shelf: Shelf, source: Source, entry: Entry, bundle: Path, config: Config, waiver: str | None) -> str:
    """Download a release and try it; say what the trial showed."""
    from chameleon_sensor.update.trial import try_out  # most checks find nothing new, and need no numpy

    site = read_site(shelf.folder.parent, config)
    sound = [shelf.path(release) for release in shelf.read().releases if shelf.intact(release)]
    try:
        source.download(entry, bundle)
        return try_out(bundle, sound[-1] if sound else STARTER, site, waiver)
    except Refused:
        raise
    except UserError as error:
        raise Refused("incompatible", str(error).replace(str(bundle), f"release {entry.version}")) from error
