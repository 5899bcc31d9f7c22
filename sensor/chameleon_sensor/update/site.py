"""What a trial needs to know of this gateway: its settings, and where its logs are."""

from dataclasses import dataclass
from pathlib import Path

from chameleon_sensor.config.load import load_config
from chameleon_sensor.config.places import find_log
from chameleon_sensor.config.settings import Config
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.store.decisions import read_decisions
from chameleon_sensor.store.status import read_status


@dataclass(frozen=True)
class Site:
    log: Path
    policy: Policy


def find_config(state: Path, given: Path | None) -> Config:
    """The file that was named, or else the one that the daemon uses."""
    status = None if given else read_status(state)
    used = Path(status.config) if status and status.config else None
    return load_config(used if used and used.exists() else given)


def read_site(state: Path, config: Config) -> Site:
    """As the daemon last ran; before it ever has, as configured."""
    status = read_status(state)
    log, policy = (status.log, status.configured) if status else (config.log, config.policy())
    return Site(Path(log) if log else find_log(), read_decisions(state).over(policy))
