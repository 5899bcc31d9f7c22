"""The settings that a daemon runs with: its file, under its command line, with everything they name checked."""

import ssl
from dataclasses import dataclass
from pathlib import Path

from chameleon_sensor.config.load import load_config
from chameleon_sensor.config.places import find_log
from chameleon_sensor.config.settings import Config
from chameleon_sensor.errors import UserError
from chameleon_sensor.outputs.notifier import require_apprise
from chameleon_sensor.outputs.tls import server_context


@dataclass(frozen=True)
class Arguments:
    state: Path
    config: Path | None = None
    log: Path | None = None
    listen: str | None = None
    model: Path | None = None


@dataclass(frozen=True)
class Setup:
    config: Config
    log: Path
    listen: str
    tls: ssl.SSLContext | None


def load_setup(arguments: Arguments) -> Setup:
    config = load_config(arguments.config)
    require_apprise(config.notify)
    log = arguments.log or Path(config.log or find_log())
    return Setup(config, log.absolute(), arguments.listen or config.listen, server_context(config.tls))


def check_thoroughly(path: Path | None) -> None:
    """What a start checks, and also what the daemon leaves to its children and so would report only later."""
    config = load_setup(Arguments(Path(), path)).config
    if config.update.url and config.update.trust and not Path(config.update.trust).is_file():
        raise UserError(f"update: trust: there is no {config.update.trust}; copy the repository's 1.root.json there")
    if config.notify.urls:
        from chameleon_sensor.outputs.courier import is_known

        for number, url in enumerate(config.notify.urls, 1):
            if not is_known(url):  # which is not quoted, as it may hold a password
                raise UserError(f"notify: Apprise does not understand URL {number}; write it like ntfys://HOST/TOPIC")
