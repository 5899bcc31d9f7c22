"""Where things are when the owner does not say."""

import os
from pathlib import Path

SERVICE_STATE = Path("/var/lib/chameleon")
SERVICE_CONFIG = Path("/etc/chameleon/chameleon.toml")
LOG_PLACES = (
    Path("/opt/zeek/logs/current/conn.log"),  # the official packages, under zeekctl
    Path("/opt/zeek/var/spool/zeek/logger-1/conn.log"),  # the same, under Zeek's systemd generator
    Path("/usr/local/zeek/logs/current/conn.log"),  # built from source
    Path("/var/log/zeek/current/conn.log"),
)


def _may_exist(path: Path) -> bool:
    """A path in a folder that is closed to this user counts: "permission denied" helps more than a silent default."""
    try:
        return path.exists()
    except PermissionError:
        return True


def default_state() -> Path:
    """The service's folder where the service is installed, else one of the user's own."""
    if _may_exist(SERVICE_STATE):
        return SERVICE_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "chameleon"


def default_config() -> Path | None:
    return SERVICE_CONFIG if _may_exist(SERVICE_CONFIG) else None


def find_log() -> Path:
    """The first usual place that has a log, or else a folder for one: Zeek makes conn.log only with its first row."""
    found = [place for place in LOG_PLACES if _may_exist(place)]
    return (found or [place for place in LOG_PLACES if _may_exist(place.parent)] or LOG_PLACES)[0]
