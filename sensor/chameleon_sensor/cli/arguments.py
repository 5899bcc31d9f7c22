"""What the owner's commands take: times, and the ids and devices that the shell can complete."""

import re
import time
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from chameleon_sensor.config.places import default_state
from chameleon_sensor.errors import UserError
from chameleon_sensor.present.text import SHORT_ID, printable

if TYPE_CHECKING:
    from chameleon_sensor.present.snapshot import Snapshot

COMPLETIONS = 50
LAST_MOMENT = 32_503_680_000  # the year 3000

_SPAN = re.compile(r"(\d+(?:\.\d+)?) *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|y|years?)")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


class Moment(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # generic only in newer clicks
    """A span from now, a date or a time, as seconds since 1970. Without a zone it is local."""

    name = "when"

    def __init__(self, *, future: bool) -> None:
        self.future = future

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            moment = self._parse(value.strip())
        except ValueError, OverflowError:
            self.fail(f"{value!r} is no time; write it like 90m, 12h, 7d, 2027-06-30 or '2027-06-30 18:00'", param, ctx)
        if self.future and moment <= time.time():
            self.fail(f"{value!r} is not in the future", param, ctx)
        return min(max(moment, 0), LAST_MOMENT)

    def _parse(self, text: str) -> float:
        if span := _SPAN.fullmatch(text.lower()):
            return time.time() + float(span[1]) * _SECONDS[span[2][0]] * (1 if self.future else -1)
        if self.future and len(text) <= len("2027-06-30"):  # a date lasts to its end
            return datetime.combine(date.fromisoformat(text), datetime.max.time()).timestamp()
        return datetime.fromisoformat(text).timestamp()


class Verbs(click.Group):
    """A group whose verb may be left out, to mean `list`, or may follow the options that all its verbs share."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        shared = 0
        while shared < len(args) and args[shared].partition("=")[0] in ("--state", "--json"):
            shared += 2 if args[shared] == "--state" else 1
        options, rest = args[:shared], args[shared:]
        if rest and not rest[0].startswith("-"):
            args = [rest[0], *options, *rest[1:]]
        elif not {*args} & {*ctx.help_option_names} and (args or not ctx.resilient_parsing):
            args = ["add" if rest and "add" in self.commands else "list", *args]
        return super().parse_args(ctx, args)


def _completer(candidates: Callable[[Snapshot, str], Iterable[tuple[str, str]]]) -> Completer:
    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
        from chameleon_sensor.present.snapshot import Snapshot

        state = ctx.params.get("state") or default_state()
        try:
            found = [pair for pair in candidates(Snapshot(state), typed) if pair[0].startswith(typed)]
        except UserError, OSError:
            return []  # a message would land in the middle of the line that is being typed
        return [CompletionItem(value, help=printable(hint)) for value, hint in found]

    return complete


@_completer
def complete_incident(snapshot: Snapshot, typed: str) -> Iterable[tuple[str, str]]:
    from chameleon_sensor.store.incidents import Query

    found = snapshot.headlines(Query(id=typed, limit=COMPLETIONS))
    return ((one.id[: max(SHORT_ID, len(typed))], f"{one.name or one.device} {one.kind}") for one in found)


@_completer
def complete_device(snapshot: Snapshot, typed: str) -> Iterable[tuple[str, str]]:
    """Addresses only: a name that a device chose must not be typed into a shell."""
    return ((device.address, device.name or "") for device in snapshot.roster.devices)


@_completer
def complete_rule(snapshot: Snapshot, typed: str) -> Iterable[tuple[str, str]]:
    return ((rule.id, rule.comment) for rule in snapshot.decisions.rules)


incident_argument = click.argument("prefix", type=printable, metavar="ID", shell_complete=complete_incident)
incidents_argument = click.argument(
    "prefixes", type=printable, metavar="ID...", nargs=-1, required=True, shell_complete=complete_incident
)
comment_option = click.option("--comment", "-m", default="", help="A note to yourself on why.")
expires_option = click.option(
    "--expires", "--for", type=Moment(future=True), help="For how long, or until when: 12h, 30d, 2027-06-30."
)
