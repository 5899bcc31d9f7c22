"""`devices`: what is on the network."""

from pathlib import Path

import click

from chameleon_sensor.cli.arguments import Verbs, complete_device
from chameleon_sensor.cli.options import json_option, state_option
from chameleon_sensor.errors import UserError

device_argument = click.argument("device", shell_complete=complete_device)


@click.group(cls=Verbs)
def command() -> None:
    """List, show and name the devices on your network.

    \b
    Examples:
      chameleon-sensor devices
      chameleon-sensor devices name 192.168.1.23 "porch camera"
      chameleon-sensor devices show "porch camera"
      chameleon-sensor devices --json --state /var/lib/chameleon
    """


@command.command("list")
@state_option
@json_option
def list_devices(state: Path, as_json: bool) -> None:
    """List the devices, those in trouble first.

    \b
    Examples:
      chameleon-sensor devices list
      chameleon-sensor devices list --json | jq -r 'select(.state == "suspect") | .mac'
    """
    from chameleon_sensor.present.devices import print_devices, print_devices_json
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import say

    snapshot = Snapshot.existing(state)
    if as_json:
        print_devices_json(snapshot.standings)
    elif snapshot.standings:
        print_devices(snapshot.standings, snapshot.status.clock)
    else:
        say("No devices yet. `chameleon-sensor doctor` checks whether the sensor can see any.")


@command.command()
@device_argument
@state_option
@json_option
def show(device: str, state: Path, as_json: bool) -> None:
    """Show one device, by its address, MAC or name.

    \b
    Examples:
      chameleon-sensor devices show 192.168.1.23
    """
    from chameleon_sensor.present.devices import print_device, print_devices_json
    from chameleon_sensor.present.incidents import print_headlines
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_heading
    from chameleon_sensor.store.incidents import Query

    snapshot = Snapshot.existing(state)
    found = snapshot.roster.find(snapshot.match(device))
    if found is None:
        raise UserError(f"the sensor knows no device {device!r}; `chameleon-sensor devices` lists them")
    standing = next(one for one in snapshot.standings if one.device is found)
    if as_json:
        print_devices_json([standing])
        return
    print_device(standing, snapshot.status.clock)
    if latest := snapshot.headlines(Query(device=found.key, limit=5)):
        print_heading("Latest incidents")
        print_headlines(latest)


@command.command("name")
@device_argument
@click.argument("name")
@state_option
@json_option
def name_it(device: str, name: str, state: Path, as_json: bool) -> None:
    """Give a device a name; an empty one takes it away.

    Where the log has MACs, the name stays with the device when its address changes.

    \b
    Examples:
      chameleon-sensor devices name 192.168.1.23 "porch camera"
      chameleon-sensor devices name "porch camera" ""
    """
    from chameleon_sensor.config.rules import clean_label
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_json, print_paragraph, say
    from chameleon_sensor.store.decisions import name_device

    snapshot = Snapshot(state)
    match, name = snapshot.match(device), clean_label(name)
    known = snapshot.roster.find(match)
    key = known.key if known else match
    name_device(state, key, name)
    if known and known.address != key and known.address in snapshot.decisions.names:
        name_device(state, known.address, None)  # named before its MAC was known
    if as_json:
        print_json([{"device": key, "name": name or None}])
    else:
        print_paragraph(f"{key} is now called {name}." if name else f"{key} no longer has a name from this command.")
    if not known:
        say("The sensor has not seen that device yet; the name applies once it does.")
