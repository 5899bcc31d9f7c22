"""What `scan` does, apart from its options, so that `--help` loads no model."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from chameleon_sensor.bundle.load import load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.errors import UserError
from chameleon_sensor.files import staged
from chameleon_sensor.pipeline import DEFAULT_POLICY, Pipeline, in_order
from chameleon_sensor.present.incidents import print_incidents
from chameleon_sensor.present.terminal import say
from chameleon_sensor.present.text import count
from chameleon_sensor.read.block import Block
from chameleon_sensor.read.logs import read_logs
from chameleon_sensor.read.report import Report
from chameleon_sensor.read.survey import is_conn_log
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.score import sheet


def _policy(config: Path | None) -> Policy:
    if config is None:
        return DEFAULT_POLICY
    from chameleon_sensor.config.load import load_config

    return load_config(config).policy()


@contextmanager
def _output(path: Path, logs: Sequence[str]) -> Iterator[BinaryIO]:
    """A file that replaces an earlier one only if the scan succeeds."""
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: there is no folder {path.parent}; make it, or give another path.")
    if path.exists() and any(Path(log).exists() and path.samefile(log) for log in logs):
        raise UserError(f"{path} is one of the logs to read; give another name for the output.")
    if path.is_file() and is_conn_log(path):
        raise UserError(f"{path} is a conn.log, and would be lost; give another name for the output.")
    with ExitStack() as stack:
        device = path.exists() and not path.is_file()  # such as /dev/stdout, which cannot be replaced
        yield stack.enter_context((path if device else stack.enter_context(staged(path.resolve()))).open("wb"))


def _with_progress(blocks: Iterable[Block], report: Report) -> Iterator[Block]:
    shown = time.monotonic()
    for block in blocks:
        yield block
        if time.monotonic() - shown > 0.5:
            shown = time.monotonic()
            share = f"{report.bytes_read / report.bytes_total:.0%}, " if report.bytes_total else ""
            click.echo(f"{share}{count(report.rows, 'connection')}\r", nl=False, err=True)
    click.echo("\x1b[K", nl=False, err=True)


def _summarise(report: Report, pipeline: Pipeline, incidents: Sequence[Incident]) -> None:
    tally, alerts = pipeline.tally(), sum(incident.alerts for incident in incidents)
    listed = f", and {len(incidents) - alerts:,} of low severity" if alerts < len(incidents) else ""
    found = count(alerts, "incident") + listed if incidents else "no incidents"
    read = f"Read {count(tally.connections, 'connection')}"
    say(f"{read} of {count(tally.devices, 'device')}: {found}." if report.rows else f"{read}.")
    if report.rejected:
        say(f"Skipped {count(report.rejected, 'bad line')}.")
    if report.passed_over:
        say(f"Passed over {count(report.passed_over, 'row')} of other kinds of log.")
    if tally.no_local_end:
        say(
            f"{count(tally.no_local_end, 'connection')} had no local end, and got no score. If {tally.likely_prefix} "
            f'is your network, put `local_networks = ["{tally.likely_prefix}"]` in a file and give it as --config.'
        )
    if hidden := sum(pipeline.hidden().values()):
        say(f"Allow rules hid {count(hidden, 'suspicious connection')}.")


def scan(
    logs: Sequence[str],
    *,
    as_json: bool,
    scores: Path | None,
    html: Path | None,
    model: Path | None,
    config: Path | None,
) -> None:
    pipeline, report = Pipeline(load_bundle(model or STARTER), _policy(config)), Report(say)
    blocks = read_logs(logs, report)
    with ExitStack() as outputs:
        table, page = (outputs.enter_context(_output(path, logs)) if path else None for path in (scores, html))
        if table:
            table.write(sheet.HEADER)
        for block in _with_progress(blocks, report) if sys.stderr.isatty() else blocks:
            scored = pipeline.feed(block, every_score=table is not None)
            if table:
                table.write(sheet.lines(scored.extracted.rows, scored.extracted.ends, scored.anomaly, scored.malicious))
        incidents = in_order(pipeline.incidents())
        if page:
            from chameleon_sensor.present.page import render_page

            source = ", ".join(Path(log).name or log for log in logs)
            page.write(render_page(incidents, pipeline.devices(), clock=pipeline.clock, source=source).encode())
    print_incidents(incidents, as_json=as_json)
    _summarise(report, pipeline, incidents)
