"""A repository as a gateway sees it: verified by python-tuf, and bounded in bytes and in time."""

import hashlib
import json
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import urllib3
from tuf.api import exceptions
from tuf.api.metadata import Metadata
from tuf.ngclient.updater import Updater
from tuf.ngclient.urllib3_fetcher import Urllib3Fetcher

from chameleon_sensor.bundle.manifest import MANIFEST, MAX_FILE_BYTES, read_manifest
from chameleon_sensor.bundle.shelf import digest
from chameleon_sensor.records.incident import iso_time
from chameleon_sensor.update.index import FIELD, FORMAT, Entry, Index, own_version
from chameleon_sensor.update.refusal import Refused

STALL_SECONDS = 15.0  # for an answer to start, and then for each chunk: about a kilobyte a second
CHUNK_BYTES = 16 << 10
TOTAL_SECONDS = 1800.0
CLOCK_SLACK_SECONDS = 86400
MAX_ROOT_BYTES = 512_000


class _Stalled(exceptions.DownloadError):
    pass


class _ImpatientFetcher(Urllib3Fetcher):
    """A socket's timeout does not end an answer that drips a byte at a time, so an alarm signal does."""

    def __init__(self) -> None:
        super().__init__(chunk_size=CHUNK_BYTES, app_user_agent="chameleon-sensor")
        self._deadline = time.monotonic() + TOTAL_SECONDS

    def download_bytes(self, url: str, max_length: int) -> bytes:
        with self.watched():
            return super().download_bytes(url, max_length)

    def _fetch(self, url: str) -> Iterator[bytes]:
        self._wind()
        for chunk in super()._fetch(url):
            self._wind()
            yield chunk

    def _wind(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, max(1e-3, min(STALL_SECONDS, self._deadline - time.monotonic())))

    @contextmanager
    def watched(self) -> Iterator[None]:
        def ring(*_: object) -> None:
            raise _Stalled

        before = signal.signal(signal.SIGALRM, ring)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)


def _read_root(trust: Path) -> bytes:
    """The same bytes for the same root, however the file was saved."""
    try:
        with trust.open("rb") as file:
            return json.dumps(json.loads(file.read(MAX_ROOT_BYTES)), sort_keys=True).encode()
    except ValueError, RecursionError:
        return b""  # which python-tuf refuses, like any other file that is no root
    except OSError as error:
        raise Refused("signature", f"{trust}: {error.strerror}; copy the repository's 1.root.json there") from error


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return getattr(error, "strerror", None) or str(error)


class Source:
    """One look at a repository. Only the main thread may use it."""

    def __init__(self, url: str, trust: Path, cache: Path) -> None:
        try:
            parts = urlsplit(url.strip())
        except ValueError as error:
            raise Refused("unreachable", f"{url!r} is no address ({error})") from error
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Refused("unreachable", f"{url!r} is no http:// or https:// address; serve the repository's folder")
        if "@" in parts.netloc:
            raise Refused("unreachable", "the repository's address holds a login, which is not supported; remove it")
        self.url = parts.geturl().rstrip("/")
        root = _read_root(trust)
        # What was seen before is the guard against older releases. Each trusted root has its own memory of that.
        self._cache = cache / hashlib.sha256(root).hexdigest()[:16]
        self._fetcher = _ImpatientFetcher()
        try:
            self._updater = Updater(
                str(self._cache), f"{self.url}/metadata/", None, f"{self.url}/targets/", self._fetcher, bootstrap=root
            )
        except exceptions.RepositoryError as error:
            raise Refused("signature", f"{trust} is no valid root; use the repository's 1.root.json") from error

    def index(self) -> Index:
        with self._explained():
            self._updater.refresh()
        found = Metadata.from_file(str(self._cache / "targets.json")).signed.unrecognized_fields.get(FIELD)
        if not isinstance(found, dict) or found.get("format") != FORMAT:
            raise Refused("incompatible", f"{self.url} is not a repository of format {FORMAT}; upgrade the sensor")
        try:
            index = msgspec.convert(found, Index)
        except msgspec.ValidationError as error:
            raise Refused("incompatible", f"{self.url} has a list of releases that is not valid ({error})") from error
        # A clock that is behind would take expired signatures for fresh ones.
        if time.time() < index.signed_at - CLOCK_SLACK_SECONDS:
            times = f"says {iso_time(time.time())}, but the repository was signed at {iso_time(index.signed_at)}"
            raise Refused("clock", f"this gateway's clock {times}; set the clock")
        return index

    def download(self, entry: Entry, folder: Path) -> None:
        if entry.sensor > own_version():
            needed = ".".join(map(str, entry.sensor))
            raise Refused("incompatible", f"release {entry.version} needs sensor {needed} or later; upgrade the sensor")
        folder.mkdir()
        self._download(entry, folder / MANIFEST)
        if digest(folder) != entry.digest:
            raise Refused("tampered", f"the manifest of release {entry.version} is not the one that was listed")
        for model in read_manifest(folder).models:
            self._download(entry, folder / model.file)

    def _download(self, entry: Entry, file: Path) -> None:
        with self._explained(), self._fetcher.watched():
            target = self._updater.get_targetinfo(entry.target(file.name))
            if target is None:
                raise Refused("tampered", f"release {entry.version} has no signed {file.name}")
            if target.length > MAX_FILE_BYTES:
                raise Refused("oversized", f"{file.name} of release {entry.version} is over {MAX_FILE_BYTES >> 20} MB")
            self._updater.download_target(target, str(file))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        url = self.url
        try:
            yield
        except _Stalled as error:
            raise Refused("stalled", f"{url} stalled or is too slow; check the server and the link") from error
        except exceptions.DownloadLengthMismatchError as error:
            raise Refused("oversized", f"{url} sent more bytes than are allowed or were signed") from error
        except exceptions.DownloadHTTPError as error:
            detail = f"{url} answered HTTP {error.status_code}; it must serve the folders metadata/ and targets/"
            raise Refused("unreachable", detail) from error
        except (exceptions.DownloadError, urllib3.exceptions.HTTPError) as error:
            raise Refused("unreachable", f"cannot download from {url}: {_first_cause(error)}") from error
        except exceptions.UnsignedMetadataError as error:
            detail = f"{url} is not signed by the trusted keys ({error}); check the address and the trusted root"
            raise Refused("signature", detail) from error
        except exceptions.BadVersionNumberError as error:
            raise Refused("older", f"{url} offers something older than was seen before ({error})") from error
        except exceptions.ExpiredMetadataError as error:
            clock = f"by this gateway's clock, which says {iso_time(time.time())}"
            raise Refused("expired", f"{url}: {error} {clock}; set the clock, or run a round on the trainer") from error
        except exceptions.RepositoryError as error:
            raise Refused("tampered", f"{url} sent a file that is not what was signed ({error})") from error
