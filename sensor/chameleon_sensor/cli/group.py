"""What both programs share: commands found by file name, and errors as one line."""

import errno
import importlib
import pkgutil
from typing import Any

import click

from chameleon_sensor.errors import UserError


class Refusal(click.ClickException):
    exit_code = 2


class Program(click.Group):
    """A group whose commands are the modules of a package. Only the one that is called gets imported."""

    def __init__(self, name: str, package: str, summary: str) -> None:
        super().__init__(name, help=summary, context_settings={"help_option_names": ["-h", "--help"]})
        click.version_option(package_name="chameleon-ids")(self)
        self.package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(self.package).__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{self.package}.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise Refusal(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when a pipe's reader has left
            raise Refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
