"""A repository's list of releases. It is a field of the signed targets role; the trainer writes it."""

import re
from importlib.metadata import version
from typing import Annotated, Literal

from msgspec import Meta, Struct

from chameleon_sensor.bundle.shelf import Digest

FORMAT = 1
FIELD = "x-chameleon"

Channel = Literal["stable", "canary"]


class Entry(Struct, frozen=True):
    version: Annotated[str, Meta(pattern=r"\A\w[\w.+-]{0,63}\Z")]
    digest: Digest
    channel: Channel
    published_at: int
    sensor: tuple[int, int]  # the oldest sensor that computes its features as the trainer did
    withdrawn: bool = False

    def target(self, file: str) -> str:
        return f"bundles/{self.digest[:16]}/{file}"


class Index(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    signed_at: int
    releases: list[Entry]  # oldest first


def head(releases: list[Entry], channel: Channel) -> Entry | None:
    """What a gateway on this channel should run. Canaries run the stable release when it is the newer one."""
    good = (entry for entry in reversed(releases) if not entry.withdrawn)
    return next((entry for entry in good if channel == "canary" or entry.channel == "stable"), None)


def own_version() -> tuple[int, int]:
    major, minor = re.findall(r"\d+", version("chameleon-ids"))[:2]
    return int(major), int(minor)
