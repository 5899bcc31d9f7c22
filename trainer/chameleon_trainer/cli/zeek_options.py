"""The options of commands that run Zeek."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from chameleon_trainer.feed.zeek import MEGABYTES, SECONDS, find_zeek

_OPTIONS = [
    click.option("--zeek", type=click.Path(path_type=Path), help="Zeek's program.  [default: from PATH or /opt/zeek]"),
    click.option("--zeek-script", metavar="SCRIPT", multiple=True, help="A script or package for Zeek to load."),
    click.option(
        "--zeek-seconds", type=click.IntRange(1, 10**6), default=SECONDS, help=f"For one PCAP.  [default: {SECONDS}]"
    ),
    click.option(
        "--zeek-megabytes",
        type=click.IntRange(1, 10**7),
        default=MEGABYTES,
        help=f"For one Zeek.  [default: {MEGABYTES}]",
    ),
]


def zeek_options(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command `zeek`, which is None where there is no Zeek."""

    @functools.wraps(command)
    def located(
        zeek: Path | None, zeek_script: tuple[str, ...], zeek_seconds: int, zeek_megabytes: int, **others: Any
    ) -> None:
        command(zeek=find_zeek(zeek, zeek_script, zeek_seconds, zeek_megabytes), **others)

    for option in reversed(_OPTIONS):
        option(located)
    return located
