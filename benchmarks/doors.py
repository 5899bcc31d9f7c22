"""Times every command and endpoint as users call it, on a small site and a large one.

    python -m benchmarks.doors [--runs N] [--work DIR]

The daemon is real, and gets new lines before each call, so that no cache flatters it. Exits with 1 if a median is
over its limit.
"""

import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from chameleon_sensor.config.rules import clean_rule
from chameleon_sensor.records.rule import Rule
from chameleon_sensor.store.incidents import Query, read_headlines
from chameleon_sensor.store.status import read_devices, read_status
from chameleon_sensor.store.writer import Writer
from chameleon_trainer.cli.main import main as trainer
from tests.support.daemon import Daemon
from tests.support.records import make_incident
from tests.support.releases import Fleet

SIZES = {"small": (10, 10, 1.0), "large": (2000, 10_000, 0.04)}  # devices, stored incidents, days of log
OPEN_SHARE = 0.1
HELD_BACK = 20_000  # lines, at most, that arrive during the measurements
LINES_PER_CALL = 20
LIMITS = {"--help": 0.25, "status": 0.25, "incidents": 0.25, "GET /": 0.1, "GET /metrics": 0.1, "scan, 100 rows": 0.6}
ON_STATE = (
    "status",
    "status --json",
    "incidents",
    "incidents --json",
    "incidents --open --severity high",
    "devices",
    "devices --json",
    "devices show {device}",
    "devices name {device} porch",
    "explain {id}",
    "dismiss {id}",
    "resolve {id}",
    "allow add --port 9",
    "allow list",
    "export --out {folder}/feed",
    "doctor",
    "model show",
)


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall * 1000:,.0f} ({self.cpu * 1000:,.0f})"


def call(*words: object) -> None:
    done = subprocess.run([str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode > ("doctor" in words):  # it rightly finds that a simulated log's clock is wrong
        raise click.ClickException(f"{shlex.join(map(str, words))}: {done.stderr}")


def first_watched(state: Path) -> None:
    command = ["chameleon-sensor", "watch", "--state", state]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        watcher.stdout.readline()
        watcher.terminate()


def cpu_seconds(daemon: Daemon | None) -> float:
    """What this program's finished children and the daemon have used."""
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    if daemon:
        ticks = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        used += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return used


def measure(
    door: Callable[[], object], runs: int, daemon: Daemon | None = None, before: Callable[[], None] = lambda: None
) -> Timing:
    walls, cpu = [], 0.0
    for _ in range(runs):
        before()
        used, start = cpu_seconds(daemon), time.perf_counter()
        door()
        walls.append(time.perf_counter() - start)
        cpu += cpu_seconds(daemon) - used
    return Timing(statistics.median(walls), cpu / runs)


def simulated_log(work: Path, size: str) -> Path:
    devices, _, days = SIZES[size]
    log = work / f"{size}.log"
    if not log.exists():
        attacks = ("--infect", "fast-scan", "--infect", "guess-many")
        call("chameleon-trainer", "simulate", "site", "--devices", devices, "--days", days, *attacks, "--out", log)
    return log


def store_incidents(state: Path, count: int, devices: list[str], clock: float) -> None:
    incidents = (
        make_incident(
            number,
            at=clock - 2000 - number * (1 if number < count * OPEN_SHARE else 600),
            device=devices[number % len(devices)],
            status="open" if number < count * OPEN_SHARE else "closed",
        )
        for number in range(count)
    )
    with closing(Writer(state)) as writer:
        writer.save(incidents)


def doors_on_state(work: Path, size: str, runs: int) -> Iterator[tuple[str, Timing]]:
    folder = work / size
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines = simulated_log(work, size).read_bytes().splitlines(keepends=True)[:-1]
    written = len(lines) - min(HELD_BACK, len(lines) // 5)
    log = folder / "conn.log"
    log.write_bytes(b"".join(lines[:written]))

    def append() -> None:
        nonlocal written
        seen = read_status(daemon.state).connections
        with log.open("ab") as file:
            file.writelines(lines[written : written + LINES_PER_CALL])
        written += LINES_PER_CALL
        daemon.wait_for(lambda: read_status(daemon.state).connections > seen)

    with Daemon(folder, log) as daemon:
        daemon.start().wait_for(lambda: not read_status(daemon.state).lag_bytes, seconds=600, pause=0.5)
        daemon.stop()
        devices = [device.address for device in read_devices(daemon.state)]
        attack = read_headlines(daemon.state, Query(severity="medium"))[0]
        store_incidents(daemon.state, SIZES[size][1], devices, read_status(daemon.state).clock)
        click.echo(f"{size}: {len(devices):,} devices, {written:,} lines", err=True)
        for words in ("status", "incidents", "devices"):
            yield (
                f"{words}, daemon stopped",
                measure(partial(call, "chameleon-sensor", words, "--state", daemon.state), runs),
            )

        used, start = cpu_seconds(None), time.perf_counter()
        daemon.start()
        yield "run, until it serves", Timing(time.perf_counter() - start, cpu_seconds(daemon) - used)
        yield "watch, until its first line", measure(partial(first_watched, daemon.state), runs, daemon, append)
        yield "GET /, the first time", measure(partial(daemon.get, "/"), 1, daemon, append)
        for path in ("/", "/?device={device}", "/?more=2", "/metrics"):
            door = partial(daemon.get, path.format(device=attack.device))
            yield f"GET {path.format(device='DEVICE')}", measure(door, runs, daemon, append)
        for template in ON_STATE:
            words = template.format(device=attack.device, id=attack.id, folder=shlex.quote(str(folder)))
            door = partial(call, "chameleon-sensor", *shlex.split(words), "--state", daemon.state)
            yield template.format(device="DEVICE", id="ID", folder="DIR"), measure(door, runs, daemon, append)
        yield from doors_that_undo(daemon, folder, runs)
    yield "scan", measure(partial(call, "chameleon-sensor", "scan", log), 1)
    yield "scan --html", measure(partial(call, "chameleon-sensor", "scan", log, "--html", folder / "page.html"), 1)


def doors_that_undo(daemon: Daemon, folder: Path, runs: int) -> Iterator[tuple[str, Timing]]:
    """Commands that need another to go before each call."""

    def sensor(*words: object) -> Callable[[], None]:
        return partial(call, "chameleon-sensor", *words, "--state", daemon.state)

    remove = sensor("allow", "remove", clean_rule(Rule(port=9)).id)
    yield "allow remove ID", measure(remove, runs, daemon, sensor("allow", "add", "--port", 9))
    with Fleet(folder / "fleet") as fleet:
        fleet.release("1")
        update = sensor("model", "update", "--from", fleet.url, "--trust", fleet.trust)
        yield "model update, with its trial", measure(update, 1, daemon)
        yield "model update, nothing new", measure(update, runs, daemon)
        yield "model rollback", measure(sensor("model", "rollback"), 1, daemon)


def doors_without_state(work: Path, runs: int) -> Iterator[tuple[str, Timing]]:
    short = work / "short.log"
    with simulated_log(work, "small").open("rb") as source:
        short.write_bytes(b"".join(line for _, line in zip(range(108), source, strict=False)))
    simulate = ("chameleon-trainer", "simulate", "site", "--force", "--out", work / "simulated.log")
    commands = {
        "python -c pass, for comparison": (sys.executable, "-c", "pass"),
        "--help": ("chameleon-sensor", "--help"),
        "completion bash": ("chameleon-sensor", "completion", "bash"),
        "config check": ("chameleon-sensor", "config", "check", "--config", "deploy/chameleon.toml"),
        "scan, 100 rows": ("chameleon-sensor", "scan", short),
        "trainer --help": ("chameleon-trainer", "--help"),
        **{
            f"trainer {name} --help": ("chameleon-trainer", name, "--help")
            for name in trainer.list_commands(click.Context(trainer))
        },
        "trainer simulate site (12 devices, 2 days)": simulate,
    }
    for name, words in commands.items():
        call(*words)  # once for the bytecode, which `pip install` would have written
        yield name, measure(partial(call, *words), runs)


@click.command(help=__doc__)
@click.option("--runs", default=5, show_default=True)
@click.option("--work", type=click.Path(path_type=Path), help="Keep the simulated logs here, for the next run.")
def main(runs: int, work: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work = work or Path(scratch)
        work.mkdir(exist_ok=True)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(work / "bytecode")
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        alone = dict(doors_without_state(work, runs))
        small, large = (dict(doors_on_state(work, size, runs)) for size in SIZES)

    def limit(name: str) -> str:
        return f"{LIMITS[name] * 1000:.0f}" if name in LIMITS else ""

    click.echo("Milliseconds: median wall time (mean CPU time, the daemon's included).\n")
    click.echo("| door | small | large | limit |\n|---|--:|--:|--:|")
    for name in small:
        click.echo(f"| `{name}` | {small[name]} | {large[name]} | {limit(name)} |")
    click.echo("\n| door | time | limit |\n|---|--:|--:|")
    for name, timing in alone.items():
        click.echo(f"| `{name}` | {timing} | {limit(name)} |")
    slow = {
        name for table in (alone, small, large) for name in LIMITS if name in table and table[name].wall > LIMITS[name]
    }
    if slow:
        raise click.ClickException(f"over the limit: {', '.join(sorted(slow))}")


if __name__ == "__main__":
    main()
