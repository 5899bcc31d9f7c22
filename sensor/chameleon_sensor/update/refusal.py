"""Why an update did not happen."""

from chameleon_sensor.bundle.shelf import Cause
from chameleon_sensor.errors import UserError


class Refused(UserError):
    def __init__(self, cause: Cause, detail: str) -> None:
        # Parts of the detail come from a server, and all of it goes to logs and terminals.
        super().__init__("".join(letter if letter.isprintable() else "?" for letter in detail[:600]))
        self.cause = cause
