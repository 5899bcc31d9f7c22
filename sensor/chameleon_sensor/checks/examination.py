"""Every check in one go, with the daemon or without it. No fault keeps the others from being found."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from tempfile import NamedTemporaryFile

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.bundle.shelf import Shelf
from chameleon_sensor.checks.log import check_clock, check_log, log_file
from chameleon_sensor.checks.networks import check_networks
from chameleon_sensor.checks.traffic import TrafficWatch
from chameleon_sensor.config.load import load_config
from chameleon_sensor.config.places import default_config, find_log
from chameleon_sensor.config.settings import Config
from chameleon_sensor.errors import UserError
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.present.health import check_daemon
from chameleon_sensor.present.text import count
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.report import Report
from chameleon_sensor.records.finding import Finding, undecided
from chameleon_sensor.store.status import Status, read_status

TAIL_BYTES = 4 << 20
HEADER_BYTES = 64 << 10
REJECTED_SHARE = 0.05


def examine(state: Path, config_path: Path | None, log: Path | None) -> list[Finding]:
    status, findings = _check_state(state)
    chosen = config_path is not None
    config, finding = _check_config(config_path or (Path(status.config) if status.config else default_config()))
    bundle, model = _check_model(state)
    places = (config.log, status.log) if chosen or not status.running else (status.log, config.log)
    log = log_file(log or Path(places[0] or places[1] or find_log()))

    now = time.time()
    found, permitted, growing = check_log(log, now)
    findings += [finding, model, found, permitted, growing]
    if permitted.ok and permitted.judged:
        findings += _check_rows(log, Pipeline(bundle, config.policy()), config, now)
    else:
        findings.append(check_clock(0, 0, now))

    # The daemon may be another user, and has seen more than the log's last lines.
    theirs = status.findings if status.running and log.absolute() == log_file(Path(status.log)) else []
    merged: dict[str, Finding] = {}
    for finding in (*findings, *theirs):
        merged[finding.name] = min(merged.get(finding.name, finding), finding, key=lambda one: (one.ok, not one.judged))
    return list(merged.values())


def _check_state(state: Path) -> tuple[Status, list[Finding]]:
    try:
        status = read_status(state)
    except UserError as error:
        return Status(), [Finding("sensor", False, str(error))]
    if status is None:
        return Status(), [undecided("sensor", f"No sensor has run on {state} yet.")]
    return status, check_daemon(status)


def _check_config(path: Path | None) -> tuple[Config, Finding]:
    try:
        detail = f"{path} is valid." if path else "There is no file, so the defaults apply."
        return load_config(path), Finding("config", True, detail)
    except UserError as error:
        return Config(), Finding("config", False, str(error), "Correct the file, then reload the service.")


def _check_model(state: Path) -> tuple[Bundle, Finding]:
    shelf = Shelf(state)
    try:
        check = shelf.read().check
        bundle = load_bundle(shelf.current())
    except PermissionError:
        return load_bundle(STARTER), undecided("model", f"Cannot look into {shelf.folder}.")
    except UserError as error:
        return load_bundle(STARTER), Finding("model", False, str(error))
    if check and check.cause:
        fix = "Run `chameleon-sensor model update` to try again. The present model keeps running."
        return bundle, Finding("model", False, f"The last update failed: {check.detail}", fix)
    return bundle, Finding("model", True, f"Model {bundle.manifest.version} loads.")


@contextmanager
def _latest_lines(log: Path) -> Iterator[Path]:
    """A log that holds the header and the end of this one. Without rotation, the whole can be gigabytes."""
    length = log.stat().st_size
    if length <= TAIL_BYTES + HEADER_BYTES or log.suffix == ".gz":
        yield log
        return
    with log.open("rb") as source, NamedTemporaryFile(prefix="conn.", suffix=".log") as tail:
        tail.writelines(takewhile(lambda line: line.startswith(b"#"), source.read(HEADER_BYTES).splitlines(True)))
        source.seek(length - TAIL_BYTES)
        tail.write(source.read(TAIL_BYTES).partition(b"\n")[2])
        tail.flush()
        yield Path(tail.name)


def _check_rows(log: Path, pipeline: Pipeline, config: Config, now: float) -> list[Finding]:
    if not log.is_file():
        return [undecided("lines", "The log is no regular file, so reading it would take its lines from the sensor.")]
    watch, report = TrafficWatch(), Report(warn=lambda _: None)
    written = log.stat().st_mtime
    fix = "Check that this is Zeek's conn.log, and that nothing else writes to it."
    with _latest_lines(log) as lines:
        try:
            for block in read_logs([lines], report):
                watch.observe(block.rows)
                pipeline.feed(block)
        except UserError as error:
            return [Finding("lines", False, str(error).replace(str(lines), str(log)), fix)]
    if report.rejected > max(REJECTED_SHARE * report.rows, 1):  # Zeek may be in the middle of the last one
        detail = (
            f"{report.rejected:,} of the last {report.rows + report.rejected:,} lines are bad: {report.last_problem}"
        )
        readable = Finding("lines", False, detail, fix)
    else:
        readable = Finding("lines", True, f"Read the last {count(report.rows, 'connection')}.", judged=report.rows > 0)
    tally = pipeline.tally()
    return [
        readable,
        check_clock(pipeline.clock, written, now),
        *watch.findings(),
        check_networks(tally.connections, tally.no_local_end, tally.likely_prefix, config.local_networks),
    ]
