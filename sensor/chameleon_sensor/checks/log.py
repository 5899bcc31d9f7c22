"""Is there a log, may we read it, is it growing, and do the clocks agree?"""

import os
import pwd
import shlex
from pathlib import Path

from chameleon_sensor.present.text import ago, local_time, span
from chameleon_sensor.records.finding import Finding, undecided

STALLED_SECONDS = 30 * 60
AHEAD_SECONDS = 5 * 60
BEHIND_SECONDS = 2 * 3600  # Zeek logs an idle SSH or Telnet connection an hour after its last packet
EARLIEST_DATE = 1_767_225_600  # 2026: a clock before that was never set

CLOCK_FIX = "Run `sudo timedatectl set-ntp true` here and wherever Zeek runs. Most Pis have no clock battery."


def _refusal(path: Path) -> Finding:
    uid = os.geteuid()
    try:
        user = pwd.getpwuid(uid).pw_name
    except KeyError:
        user = str(uid)
    folders = reversed(path.parents)
    closed = next((folder for folder in folders if not os.access(folder, os.X_OK, effective_ids=True)), path)
    return Finding(
        "permission",
        False,
        f"User {user} may not read {closed}.",
        f"Add that user to the group that `ls -ldL {shlex.quote(str(closed))}` shows, with `sudo usermod -aG GROUP "
        f"{user}`, and let the group read it. Then log in again, or restart the service.",
    )


def _check_growth(written: float, now: float) -> Finding:
    detail = f"Zeek last wrote to it {ago(written, now)}."
    if now - written < STALLED_SECONDS:
        return Finding("stalled", True, detail)
    fix = "Check that Zeek runs (`zeekctl status`), that it listens on the LAN's interface, and that its disk has room."
    return Finding("stalled", False, detail, fix)


def log_file(path: Path) -> Path:
    return path / "conn.log" if os.path.isdir(path) else path  # noqa: PTH112 (Path.is_dir raises without permission)


def check_log(path: Path, now: float) -> list[Finding]:
    path = log_file(path)
    unread = undecided("stalled", "There is no log to look at.")
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except PermissionError:
        return [undecided("log", f"Cannot look into {path}."), _refusal(path), unread]
    except OSError as error:
        fix = "Start Zeek (`zeekctl deploy`), or give the path of its conn.log as `log` in the configuration file."
        missing = Finding("log", False, f"{path}: {error.strerror}.", fix)
        return [missing, undecided("permission", unread.detail), unread]
    written = os.fstat(descriptor).st_mtime
    os.close(descriptor)
    found = Finding("log", True, f"Found {path}.")
    return [found, Finding("permission", True, "It can be read."), _check_growth(written, now)]


def check_clock(log_clock: float, written: float, now: float, *, lagging: bool = False) -> Finding:
    """Compare the time of the latest rows with the time at which they arrived."""
    if now < EARLIEST_DATE:
        return Finding("clock", False, f"This machine's clock says {local_time(now)}, which is long past.", CLOCK_FIX)
    if not log_clock:
        return undecided("clock", "There is no connection to tell the time by.")
    if log_clock - now > AHEAD_SECONDS:
        return Finding("clock", False, f"The log is {span(log_clock - now)} ahead of this machine's clock.", CLOCK_FIX)
    if lagging:
        return undecided("clock", "The sensor is still reading older lines.")
    if written - log_clock > BEHIND_SECONDS:
        detail = f"The latest connections were already {span(written - log_clock)} old when they arrived."
        return Finding("clock", False, detail, CLOCK_FIX)
    return Finding("clock", True, "The log's times agree with this machine's clock.")
