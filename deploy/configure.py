"""The installer's step that drafts the configuration. It runs under the version being installed.

A new file is the commented example plus this gateway's LAN prefixes. An existing one changes only
in the keys that were given. Prints the path of the log that the sensor will follow.
"""

import ipaddress
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from chameleon_sensor.config.load import load_config
from chameleon_sensor.config.places import find_log
from chameleon_sensor.config.rules import clean_network
from chameleon_sensor.errors import UserError

EXAMPLE = Path(__file__).with_name("chameleon.toml")
NOT_A_LAN = re.compile(r"lo$|docker|br-[0-9a-f]{12}$|veth|virbr|podman|cni|ppp|tun|wg|tailscale|zt")
HOME_RANGES = [ipaddress.IPv4Network(one) for one in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]

Route = dict[str, Any]


def read_routes() -> list[Route]:
    """Routes, not addresses: DHCPv6 hands out a /128, and only the route shows the prefix."""
    routes = []
    for family in ("-4", "-6"):
        listing = subprocess.run(["ip", "-json", family, "route", "show", "table", "all"], capture_output=True)
        routes += json.loads(listing.stdout or "[]")
    return routes


def lan_prefixes(routes: Sequence[Route]) -> list[str]:
    """The prefixes on the links that do not lead to the internet.

    A machine with no such link sits beside the router, as on a mirror port. Its uplink is then
    the LAN, unless that has public addresses, which belong to the provider's other customers.
    """
    defaults = [route for route in routes if route["dst"] == "default"]
    uplinks = {hop.get("dev") for route in defaults for hop in route.get("nexthops", [route])}
    links = [
        (route["dev"], prefix)
        for route in routes
        if "/" in route["dst"] and "dev" in route and route.get("type", "unicast") == "unicast"
        if not ({"gateway", "via"} & route.keys() or NOT_A_LAN.match(route["dev"]))
        if not (prefix := ipaddress.ip_network(route["dst"])).is_link_local and not prefix.is_multicast
    ]
    lans = {link for link, _ in links} - uplinks or {
        link for link, prefix in links if prefix.version == 4 and any(prefix[0] in home for home in HOME_RANGES)
    }
    return list(dict.fromkeys(str(prefix) for link, prefix in links if link in lans))


def with_key(text: str, key: str, value: str | list[str]) -> str:
    """`text` with one top-level key set, and every comment and other key as it was."""
    before = tomllib.loads(text)
    if before.get(key) == value:
        return text
    start = rf"^[ \t]*{key}" if key in before else rf"^#{key}"
    found = re.search(start + r"""\s*=\s*(\[[^\]]*\]|"[^"\r\n]*"|'[^'\r\n]*')""", text, re.MULTILINE)
    line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
    in_place = [text[: found.start()] + line + text[found.end() :]] if found else []
    for edited in (*in_place, f"{line}\n{text}"):
        try:
            if tomllib.loads(edited) == before | {key: value}:
                return edited
        except tomllib.TOMLDecodeError:
            continue
    raise UserError(f"cannot change {key} as it is written in the configuration; edit the file instead")


def draft_settings(config: Path, log: Path | None, networks: Sequence[str]) -> str:
    if config.exists():
        load_config(config)
    else:
        networks = networks or lan_prefixes(read_routes())
        click.echo(f"LAN prefixes: {', '.join(networks) or 'none found; name them with --network'}", err=True)
    text = (config if config.exists() else EXAMPLE).read_bytes().decode("utf-8-sig")
    if networks:
        text = with_key(text, "local_networks", [clean_network(network) for network in networks])
    if log:
        text = with_key(text, "log", str(log.absolute()))
    return text


@click.command()
@click.argument("config", type=Path)
@click.argument("draft", type=Path)
@click.option("--log", type=Path)
@click.option("--network", "networks", multiple=True)
def main(config: Path, draft: Path, log: Path | None, networks: Sequence[str]) -> None:
    try:
        text = draft_settings(config, log, networks)
    except UserError as error:
        click.echo(error, err=True)
        sys.exit(2)
    draft.write_bytes(text.encode())
    named = tomllib.loads(text).get("log")
    click.echo(config.parent / named if named else find_log())


if __name__ == "__main__":
    main()
