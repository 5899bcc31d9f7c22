"""The daemon's figures for Prometheus. They are read when it asks, so scoring pays nothing for them."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from chameleon_sensor.present.text import printable
from chameleon_sensor.records.incident import SEVERITIES
from chameleon_sensor.store.incidents import Headline
from chameleon_sensor.store.status import PARTS, Status

MAX_INCIDENT_SERIES = 100
MAX_NAME = 64
INCIDENT_LABELS = ("id", "device", "name", "role", "kind", "severity")


@dataclass(frozen=True)
class Reading:
    """The daemon at one moment."""

    status: Status
    open: list[Headline]
    names: Mapping[str, str]  # the owner's, by address or MAC; they may be newer than an incident
    alerts: int
    hidden: int
    notifications_pending: int
    notifications_sent: int


class SensorCollector(Collector):
    def __init__(self, read: Callable[[], Reading], state: Path) -> None:
        self._read = read
        self._state = state

    def collect(self) -> Iterator[Metric]:
        reading = self._read()
        yield from _input(reading.status)
        yield from _detection(reading)
        yield from _health(reading, self._state)


def _input(status: Status) -> Iterator[Metric]:
    yield _counter("connections", "Connections read.", status.connections)
    yield _counter("rejected_lines", "Lines that could not be read.", status.rejected_lines)
    yield _counter("input_gaps", "Times that lines were gone before they could be read.", status.gaps)
    yield _counter("no_local_end", "Connections not scored, as neither end is local.", status.no_local_end)
    yield _gauge("input_present", "1 if the log is there and can be opened.", status.waiting is None)
    # Before the first line these are the start, so that a rule on their age gives Zeek its time.
    line, connection = (max(at, status.started_at) for at in (status.last_line_at, status.last_connection_at))
    yield _gauge("last_line_timestamp_seconds", "When a line last arrived, readable or not.", line)
    yield _gauge("last_connection_timestamp_seconds", "When a readable line last arrived.", connection)
    yield _gauge("log_clock_timestamp_seconds", "The time that the log has reached.", status.clock)
    yield _gauge("lag_bytes", "How much of the log is still to be read.", status.lag_bytes)
    yield _gauge("lag_seconds", "For how long the sensor has been behind without a break.", status.lag_seconds)


def _detection(reading: Reading) -> Iterator[Metric]:
    status = reading.status
    yield _counter("incidents", "Incidents that reached medium or above.", reading.alerts)
    yield _counter("hidden_connections", "Suspicious connections that an allow rule hid.", reading.hidden)
    counts = Counter(one.severity for one in reading.open)
    yield _gauges("incidents_open", "Open incidents.", "severity", {level: counts[level] for level in SEVERITIES})
    each = GaugeMetricFamily(
        "chameleon_incident_open",
        f"1 for each open incident that alerts, up to {MAX_INCIDENT_SERIES}.",
        labels=INCIDENT_LABELS,
    )
    # Oldest first within a severity, so that new incidents do not make firing alerts come and go.
    alerting = sorted((one for one in reading.open if one.alerts), key=lambda o: (o.severity != "high", o.detected_at))
    for one in alerting[:MAX_INCIDENT_SERIES]:
        name = reading.names.get(one.mac or "") or reading.names.get(one.device) or one.name or ""
        each.add_metric([one.id, one.device, printable(name)[:MAX_NAME], one.role, one.kind, one.severity], 1)
    yield each
    yield _gauge("devices", "Devices that the sensor knows.", status.devices)
    yield _gauge("devices_on_probation", "Local addresses yet to complete a two-way exchange.", status.on_probation)
    yield _gauges("model_info", "The model in use.", "version", {status.model: 1})


def _health(reading: Reading, state: Path) -> Iterator[Metric]:
    status, disk = reading.status, shutil.disk_usage(state)
    yield _gauges("build_info", "The sensor's version.", "version", {status.version: 1})
    yield _gauge("state_free_bytes", "Free space on the state folder's disk.", disk.free)
    yield _gauge("state_size_bytes", "The size of the state folder's disk.", disk.total)
    yield _gauge("last_checkpoint_timestamp_seconds", "When the state was last saved.", status.checkpoint_at)
    yield _gauges("fault", "1 while a part is failing.", "part", {part: part in status.faults for part in PARTS})
    findings = {finding.name: finding.ok for finding in status.findings}
    yield _gauges("check_ok", "0 if this check by `doctor` fails.", "check", findings)
    yield _gauge("notifications_pending", "Incidents waiting to be sent, over all URLs.", reading.notifications_pending)
    yield _counter("notifications_sent", "Messages that a URL accepted.", reading.notifications_sent)


def _counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"chameleon_{name}", meaning, value)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"chameleon_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"chameleon_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
