"""Which model a gateway uses and why: the answer of `model show`."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from chameleon_sensor.bundle.manifest import read_manifest
from chameleon_sensor.bundle.shelf import Check, Shelf
from chameleon_sensor.present.text import local_time
from chameleon_sensor.store.status import read_status


class Standing(Struct, frozen=True, kw_only=True):
    version: str
    why: str
    folder: str
    running: str | None  # the version in the daemon, if one is up
    trial: str | None
    features: list[str]
    trained_on: dict[str, Any]
    scores: dict[str, Any]
    earlier: list[str]  # newest first: where rollbacks lead, before the starter
    blocked: list[str]
    last_check: Check | None

    def lines(self) -> list[tuple[str, str]]:
        if self.running is None:
            sensor = "not running"
        elif self.running == self.version:
            sensor = "running this model"
        else:
            sensor = f"running {self.running}: it was started with --model, or is about to swap"
        checked = "never"
        if check := self.last_check:
            checked = f"{local_time(check.at)}: {f'failed ({check.cause}): ' if check.cause else ''}{check.detail}"
        lines = [
            ("Model", self.version),
            ("Why", self.why),
            ("Trial", self.trial),
            ("Sensor", sensor),
            ("Last check", checked),
            ("Earlier", ", ".join(self.earlier)),
            ("Blocked", ", ".join(self.blocked)),
            ("Folder", self.folder),
            ("Features", ", ".join(self.features)),
        ]
        return [(name, text) for name, text in lines if text]


def read_standing(state: Path) -> Standing:
    shelf = Shelf(state)
    contents, folder, status = shelf.read(), shelf.current(), read_status(state)
    manifest = read_manifest(folder)
    release = contents.releases[-1] if contents.releases else None
    if release:
        why = f"installed {local_time(release.installed_at)} from the {release.channel} channel of {release.source}"
    else:
        why = "it is the starter bundle that came with the sensor, and no release is installed"
    return Standing(
        version=manifest.version,
        why=why,
        folder=str(folder),
        running=status.model if status and status.running else None,
        trial=release.trial if release else None,
        features=manifest.classifier.features,
        trained_on=manifest.trained_on,
        scores=manifest.scores,
        earlier=[earlier.version for earlier in reversed(contents.releases[:-1])],
        blocked=list(contents.blocked.values()),
        last_check=contents.check,
    )
