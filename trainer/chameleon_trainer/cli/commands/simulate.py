"""`chameleon-trainer simulate`: write made-up traffic to a conn.log."""

import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chameleon_sensor.errors import UserError
from chameleon_sensor.records.incident import iso_time

if TYPE_CHECKING:
    from chameleon_sensor.read.block import Block
    from chameleon_trainer.simulate.host import Host

Command = Callable[..., None]
MOST_DEVICES, MOST_ATTACK_ROWS = 5000, 2_000_000


class Number(click.FloatRange):
    """A range that also refuses `nan`, which passes every comparison."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def _writing(function: Command) -> Command:
    path = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
    out = click.option("--out", required=True, type=path, help="The log to write; .gz compresses, and - is stdout.")
    force = click.option("--force", is_flag=True, help="Replace that file if it exists.")
    seed = click.option("--seed", default=0, type=click.IntRange(0), help="The same seed gives the same log.")
    return out(force(seed(function)))


def _changing(function: Command) -> Command:
    log = click.argument("log", type=click.Path(allow_dash=True, path_type=Path))
    device = click.option("--device", metavar="ADDRESS", help="Whose traffic to change.  [default: the busiest]")
    at = click.option("--at", default=0.6, type=Number(0, 1), help="How far into the device's time it starts.")
    return log(device(at(_writing(function))))


def _days(default: float, most: int) -> Callable[[Command], Command]:
    return click.option("--days", default=default, type=Number(0.01, most), help="How long the log runs.")


_attack_rows = click.option(
    "--attack-rows", default=5000, type=click.IntRange(10, MOST_ATTACK_ROWS), help="An attack ends at this many rows."
)


def _known(name: str | None, names: Iterable[str], what: str) -> None:
    if name is not None and name not in names:
        raise UserError(f"There is no {what} {name!r}. Choose from: {', '.join(names)}.")


def _check_target(out: Path, force: bool) -> None:
    if str(out) != "-" and not out.parent.is_dir():
        raise UserError(f"{out.parent} is not a folder. Create it, or choose another --out.")
    if str(out) != "-" and out.is_file() and not force:
        raise UserError(f"{out} exists. Choose another --out, or replace it with --force.")


def _write(out: Path, blocks: Iterable[Block], about: str, *, extras: bool = False) -> None:
    from chameleon_trainer.simulate.logs import write_simulated

    count = write_simulated(sys.stdout.buffer if str(out) == "-" else out, blocks, about, extras=extras)
    click.echo(f"Simulated {about}.\nWrote {count:,} connections to {'stdout' if str(out) == '-' else out}.", err=True)


def _read(log: Path, address: str | None) -> tuple[Host, dict[int, str]]:
    from chameleon_sensor.read.logs import read_all
    from chameleon_sensor.read.report import Report
    from chameleon_trainer.simulate.logs import host_in

    block = read_all([log], Report(warn=lambda line: click.echo(line, err=True)))
    return host_in(block.rows, address), block.names


@click.group(context_settings={"show_default": True})
def command() -> None:
    """Write simulated devices, sites, attacks and upsets as labelled conn logs.

    No packet is ever sent. Each log says in its header that it is simulated.

    \b
    Examples:
      chameleon-trainer simulate site --devices 8 --days 2 --infect worm-bot --out home.log
      chameleon-trainer simulate attack conn.log --family slow-scan --out attacked.log
      chameleon-trainer simulate list
    """


@command.command("list")
def list_choices() -> None:
    """Name the kinds of device, the families of attack and the upsets."""
    from chameleon_trainer.simulate.attacks import FAMILIES
    from chameleon_trainer.simulate.devices import DEVICE_KINDS
    from chameleon_trainer.simulate.upsets import UPSETS

    click.echo(f"Devices:\n  {' '.join(DEVICE_KINDS)}\nUpsets:\n  {' '.join(UPSETS)}\nAttacks:")
    for name, family in FAMILIES.items():
        click.echo(f"  {name:20}{family.role:9}{family.kind}")


@command.command()
@click.argument("kind", required=False)
@_days(1.0, 31)
@click.option("--fresh", is_flag=True, help="Begin with the device's first set-up.")
@_writing
def device(kind: str | None, days: float, fresh: bool, out: Path, force: bool, seed: int) -> None:
    """Write one healthy device, of a random KIND if none is given.

    \b
    Example:
      chameleon-trainer simulate device camera --days 3 --fresh --out camera.log
    """
    import numpy as np

    from chameleon_sensor.read.block import Block
    from chameleon_trainer.simulate import devices
    from chameleon_trainer.simulate.site import START
    from chameleon_trainer.simulate.traits import DAY

    _known(kind, devices.DEVICE_KINDS, "kind of device")
    _check_target(out, force)
    host = devices.device(np.random.default_rng(seed), kind, span=days * DAY, start=START, fresh=fresh)
    _write(out, [Block(host.rows)], f"a healthy {host.kind} at {host.address}, seed {seed}")


@command.command()
@click.option("--devices", default=12, type=click.IntRange(1, MOST_DEVICES), help="How many devices.")
@_days(2.0, 366)
@click.option("--infect", multiple=True, metavar="FAMILY", help="Strike one device with this attack; may be repeated.")
@_attack_rows
@click.option("--names/--no-names", default=True, help="Add the columns for MAC addresses and host names.")
@_writing
def site(
    devices: int, days: float, infect: tuple[str, ...], attack_rows: int, names: bool, out: Path, force: bool, seed: int
) -> None:
    """Write a whole LAN, with its outages, updates and other harmless upsets.

    \b
    Examples:
      chameleon-trainer simulate site --devices 8 --infect worm-bot --out home.log
      chameleon-trainer simulate site --devices 50 --days 7 --out week.log.gz
    """
    from chameleon_trainer.simulate import site as sites
    from chameleon_trainer.simulate.attacks import FAMILIES

    for family in infect:
        _known(family, FAMILIES, "family of attack")
    _check_target(out, force)
    lan = sites.site(seed, devices, days, infected=infect, identities=names, attack_rows=attack_rows)
    struck = [f"; {it.family} on {it.address} ({it.name}) from {iso_time(it.onset)}" for it in lan.devices if it.onset]
    _write(out, lan.blocks(), f"a site, devices {devices}, days {days:g}, seed {seed}{''.join(struck)}", extras=names)


@command.command()
@click.option("--family", help="Which attack; see `simulate list`.  [default: a random one]")
@_attack_rows
@_changing
def attack(
    log: Path, family: str | None, attack_rows: int, device: str | None, at: float, out: Path, force: bool, seed: int
) -> None:
    """Copy LOG, with an attack written into one device's traffic.

    Rows that have no label are taken to be benign.

    \b
    Example:
      chameleon-trainer simulate attack conn.log --device 192.168.1.23 --family beacon --out attacked.log
    """
    import numpy as np

    from chameleon_sensor.read.block import Block
    from chameleon_trainer.simulate import attacks, logs

    _known(family, attacks.FAMILIES, "family of attack")
    _check_target(out, force)
    host, names = _read(log, device)
    done = attacks.attack(np.random.default_rng(seed), host, logs.onset_in(host, at), family, max_rows=attack_rows)
    about = f"{done.family} ({done.kind}) on {host.address} from {iso_time(done.onset)}, seed {seed}"
    _write(out, [Block(done.rows, names)], about, extras=logs.has_extras(done.rows))


@command.command()
@click.option("--name", help="Which upset; see `simulate list`.  [default: a random one]")
@_changing
def upset(log: Path, name: str | None, device: str | None, at: float, out: Path, force: bool, seed: int) -> None:
    """Copy LOG, with a harmless upset written into one device's traffic.

    \b
    Example:
      chameleon-trainer simulate upset conn.log --name outage --at 0.3 --out outage.log
    """
    import numpy as np

    from chameleon_sensor.read.block import Block
    from chameleon_trainer.simulate import logs, upsets
    from chameleon_trainer.simulate.traits import Traits

    _known(name, upsets.UPSETS, "upset")
    _check_target(out, force)
    host, names = _read(log, device)
    name, onset = name or upsets.draw_upset(Traits(seed)), logs.onset_in(host, at)
    rows = upsets.upset(np.random.default_rng(seed), host, onset, name).rows
    about = f"{name} on {host.address} from {iso_time(onset)}, seed {seed}"
    _write(out, [Block(rows, names)], about, extras=logs.has_extras(rows))
