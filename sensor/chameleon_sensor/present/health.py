"""Answers "is it working?" from the daemon's status."""

from chameleon_sensor.present.text import count
from chameleon_sensor.records.finding import Finding
from chameleon_sensor.store.status import Status

_FIXES = {"config": "Run `chameleon-sensor config check`, correct the file, and reload the service."}
_SEE_LOG = "The service's log has more: `journalctl -u chameleon-sensor`."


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


def headline(suspects: int, targets: int, *, blind: bool) -> str:
    """The one sentence that comes first."""
    if suspects:
        return f"{count(suspects, 'device')} may be compromised" + (f", {targets:,} under attack" if targets else "")
    if targets:
        return f"{count(targets, 'device')} under attack"
    return "The sensor needs attention" if blind else "All quiet"
