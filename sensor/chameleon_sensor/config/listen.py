"""The address at which the daemon serves its page and metrics."""

import re

from chameleon_sensor.errors import UserError

_LISTEN = re.compile(r"(?:(?:\[(?P<six>[0-9a-fA-F:.]+)\]|(?P<host>[\w.-]*)):)?(?P<port>\d{1,5})", re.ASCII)


def split_listen(text: str) -> tuple[str, int]:
    """The host and the port. A port alone means loopback: only the owner opens the sensor to the network."""
    found = _LISTEN.fullmatch(text.strip())
    if not found or int(found["port"]) > 65535:
        raise UserError(f"{text!r} is no address to listen on; write it like 127.0.0.1:9478 or [::1]:9478")
    return found["six"] or found["host"] or "127.0.0.1", int(found["port"])
