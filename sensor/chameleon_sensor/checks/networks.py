"""Does the sensor know which addresses are the owner's?"""

import ipaddress
from collections.abc import Iterable

from chameleon_sensor.records.finding import Finding, undecided

ENOUGH_CONNECTIONS = 20
TOLERATED_SHARE = 0.05


def _configured(prefix: str, networks: Iterable[str]) -> bool:
    wanted = ipaddress.ip_network(prefix, strict=False)
    return any(wanted.overlaps(ipaddress.ip_network(network, strict=False)) for network in networks)


def check_networks(connections: int, no_local_end: int, likely_prefix: str | None, networks: Iterable[str]) -> Finding:
    if connections < ENOUGH_CONNECTIONS:
        return undecided("local_networks", "There are too few connections to tell.")
    share = no_local_end / connections
    if share < TOLERATED_SHARE or likely_prefix is None or _configured(likely_prefix, networks):
        return Finding("local_networks", True, "No network of yours seems to be left out.")
    return Finding(
        "local_networks",
        False,
        f"{share:.0%} of connections have no local end, so they are not scored.",
        f'If {likely_prefix} is yours, add it to the configuration file: local_networks = ["{likely_prefix}"]',
    )
