"""Answers "is it working?" and "is anything wrong?"."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from chameleon_sensor.present.text import count
from chameleon_sensor.records.finding import Finding
from chameleon_sensor.records.incident import Incident, Role
from chameleon_sensor.store.incidents import Headline
from chameleon_sensor.store.status import Status

_FIXES = {"config": "Run `chameleon-sensor config check`, correct the file, and reload the service."}
_SEE_LOG = "The service's log has more: `journalctl -u chameleon-sensor`."


class Gist(NamedTuple):
    """The one sentence that comes first."""

    text: str
    tone: Literal["high", "medium", "fine"]


def check_daemon(status: Status) -> list[Finding]:
    """Whether it runs, and any part of it that is failing."""
    if not status.running:
        fix = "Start it with `sudo systemctl start chameleon-sensor`, or `chameleon-sensor run`."
        return [Finding("sensor", False, "The sensor is not running.", fix)]
    faults = [Finding(part, False, fault, _FIXES.get(part, _SEE_LOG)) for part, fault in status.faults.items()]
    if status.rejected_lines > status.connections:
        detail = f"It could not read {count(status.rejected_lines, 'line')}, such as {status.last_rejection}"
        faults.append(Finding("lines", False, detail, "Check that `log` in the configuration is Zeek's conn.log."))
    return [Finding("sensor", True, f"Running, as process {status.pid}."), *faults]


def problems(status: Status) -> list[Finding]:
    """Everything that keeps the sensor from seeing or telling."""
    findings = [*check_daemon(status), *(status.findings if status.running else ())]
    return [finding for finding in findings if not finding.ok]


def gist(current: Sequence[Incident | Headline], unreviewed: Sequence[Headline] = (), *, blind: bool = False) -> Gist:
    """`unreviewed` are recent alerts that fell quiet by themselves: a bot that rests is still a bot."""
    suspects, targets = _troubled(current, "suspect"), _troubled(current, "target")
    if suspects:
        attacked = f", {targets:,} under attack" if targets else ""
        return Gist(f"{count(suspects, 'device')} may be compromised{attacked}", "high")
    if targets:
        return Gist(f"{count(targets, 'device')} under attack", "medium")
    if blind:
        return Gist("The sensor needs attention", "medium")
    if unreviewed:
        return Gist(f"Quiet now, with {count(len(unreviewed), 'earlier alert')} to review", "medium")
    return Gist("All quiet", "fine")


def _troubled(incidents: Sequence[Incident | Headline], role: Role) -> int:
    return len({one.mac or one.device for one in incidents if one.role == role and one.alerts})
