"""`allow`: traffic that should never count as evidence."""

from pathlib import Path
from typing import Any

import click

from chameleon_sensor.cli.arguments import Verbs, comment_option, complete_device, complete_rule, expires_option
from chameleon_sensor.cli.options import json_option, state_option
from chameleon_sensor.errors import UserError
from chameleon_sensor.records.incident import KINDS, ROLES
from chameleon_sensor.records.rule import Rule


@click.group(cls=Verbs)
def command() -> None:
    """Add, list and remove rules for traffic that is fine.

    A rule takes effect at once. What it hides is still counted.

    \b
    Examples:
      chameleon-sensor allow add --device 192.168.1.5 --kind scan --comment "my laptop runs nmap"
      chameleon-sensor allow list
      chameleon-sensor allow remove 4be1
    """


@command.command()
@click.option("--device", metavar="DEVICE", shell_complete=complete_device, help="Your device: address, MAC or name.")
@click.option("--network", metavar="PREFIX", help="All your devices in this network.")
@click.option("--peer", metavar="ADDRESS", help="The other end: an address or a network.")
@click.option("--name", metavar="DOMAIN", help="The other end's DNS name, or a domain above it.")
@click.option("--port", metavar="PORT", help="The service's port: 443, or udp/123.")
@click.option("--proto", metavar="PROTO", help="tcp, udp, icmp or other.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False))
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), help="Only what the device does, or suffers.")
@comment_option
@expires_option
@state_option
@json_option
def add(
    state: Path,
    as_json: bool,
    device: str | None,
    network: str | None,
    port: str | None,
    proto: str | None,
    **fields: Any,
) -> None:
    """Allow connections that match all the options given.

    \b
    Examples:
      chameleon-sensor allow add --device nas --name backblazeb2.com --comment "nightly backup"
      chameleon-sensor allow add --peer 203.0.113.0/24 --port udp/51820
      chameleon-sensor allow add --network 192.168.50.0/24 --kind scan --expires 2h
    """
    from chameleon_sensor.config.rules import clean_network
    from chameleon_sensor.present.rules import describe, until
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_json, print_paragraph, say
    from chameleon_sensor.store.decisions import add_rule

    snapshot = Snapshot(state)
    if network is not None:
        if device is not None:
            raise UserError(
                "--device and --network both say which of your devices; give one, and --peer for the other end"
            )
        device = clean_network(network)
    proto, number = (proto, None) if port is None else _service(port, proto)
    device = None if device is None else snapshot.match(device)
    rule = add_rule(state, Rule(device=device, proto=proto, port=number, **fields))
    if as_json:
        print_json([rule])
    else:
        print_paragraph(f"Added rule {rule.id}: {describe(rule, snapshot.names)}{until(rule)}.")
    if not snapshot.status.running:
        say(f"No sensor is running on {state}; the rule applies once one does.")


def _service(port: str, proto: str | None) -> tuple[str | None, int]:
    """Takes 123, udp/123 and 123/udp."""
    number, *protos = sorted(port.strip().lower().split("/"))
    named = {*protos, *([proto.lower()] if proto else [])}
    if not (number.isdecimal() and len(number) <= 5) or len(named) > 1:
        raise UserError(f"{port!r} is no port{f' of {proto}' if proto else ''}; write it like 443 or udp/123")
    return named.pop() if named else None, int(number)


@command.command("list")
@state_option
@json_option
def list_rules(state: Path, as_json: bool) -> None:
    """List the rules, with how many suspicious connections each has hidden.

    \b
    Examples:
      chameleon-sensor allow list
      chameleon-sensor allow list --json | jq 'select(.hidden == 0)'
    """
    from chameleon_sensor.present.rules import print_rules
    from chameleon_sensor.present.snapshot import Snapshot

    print_rules(Snapshot.existing(state), as_json=as_json)


@command.command()
@click.argument("prefix", metavar="ID", shell_complete=complete_rule)
@state_option
@json_option
def remove(prefix: str, state: Path, as_json: bool) -> None:
    """Remove a rule, by the first few characters of its id.

    \b
    Examples:
      chameleon-sensor allow remove 4be1
    """
    from chameleon_sensor.present.rules import describe
    from chameleon_sensor.present.snapshot import Snapshot
    from chameleon_sensor.present.terminal import print_json, print_paragraph, say
    from chameleon_sensor.store.decisions import remove_rule

    snapshot = Snapshot.existing(state)
    status = snapshot.status
    configured = {rule.id for rule in status.configured.rules if prefix and rule.id.startswith(prefix.lower())}
    in_file = f"stands in {status.config}; delete it there, and reload the service"
    if configured and not any(rule.id.startswith(prefix.lower()) for rule in snapshot.decisions.rules):
        raise UserError(f"rule {min(configured)} {in_file}")
    rule = remove_rule(state, prefix)
    if as_json:
        print_json([rule])
    else:
        print_paragraph(f"Removed rule {rule.id}: {describe(rule, snapshot.names)}.")
    if rule.id in configured:
        say(f"The same rule also {in_file}.")
