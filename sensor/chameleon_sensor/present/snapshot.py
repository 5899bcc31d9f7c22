"""The daemon's state as its owner sees it: each part read once and only when needed, with the owner's names applied."""

import shlex
from collections.abc import Iterator
from functools import cached_property
from ipaddress import ip_address, ip_network
from pathlib import Path

import msgspec
from msgspec.structs import replace

from chameleon_sensor.config.places import default_state
from chameleon_sensor.config.rules import clean_device
from chameleon_sensor.errors import UserError
from chameleon_sensor.present.explanation import Command, Explanation, explain
from chameleon_sensor.present.roster import Roster, Standing
from chameleon_sensor.present.text import SHORT_ID, local_time, printable
from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import Incident, iso_time
from chameleon_sensor.store.decisions import Decisions, Verdict, read_decisions, read_verdicts
from chameleon_sensor.store.incidents import Headline, Query, View, current_incidents, read_headlines, stream_lines
from chameleon_sensor.store.status import Status, read_devices, read_status

CHOICES = {"dismiss": "If this is fine", "resolve": "Once you have dealt with it"}
REVIEW_SECONDS = 7 * 86400


_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Snapshot:
    def __init__(self, state: Path) -> None:
        self.state = state

    @classmethod
    def existing(cls, state: Path) -> Snapshot:
        """A mistyped folder must not read as a quiet network."""
        if not state.exists():
            raise UserError(f"{state} does not exist; start `chameleon-sensor run`, or give its folder as --state")
        return cls(state)

    @cached_property
    def status(self) -> Status:
        return read_status(self.state) or Status()

    @cached_property
    def decisions(self) -> Decisions:
        return read_decisions(self.state)

    @cached_property
    def names(self) -> dict[str, str]:
        """What the owner calls devices, by address or MAC."""
        return {scope.match: scope.name for scope in self.decisions.over(self.status.configured).scopes if scope.name}

    @cached_property
    def roster(self) -> Roster:
        return Roster([self.named(device) for device in read_devices(self.state)])

    def outstanding(self, view: View) -> tuple[list[Headline], list[Headline]]:
        """The open incidents, and the recent alerts that closed without a verdict from the owner."""
        since = iso_time(max(self.status.clock - REVIEW_SECONDS, 0))
        ended = view.headlines(Query(status="closed", severity="medium", since=since))
        return view.headlines(Query(status="open")), [one for one in ended if one.id not in self.decisions.closed]

    @cached_property
    def standings(self) -> list[Standing]:
        with current_incidents(self.state) as view:
            current, unreviewed = self.outstanding(view)
        return self.roster.standings(current, unreviewed, self.status.clock)

    def named[Named: (Device, Headline, Incident)](self, record: Named) -> Named:
        if not self.names:
            return record
        name = self._name(record.address if isinstance(record, Device) else record.device, record.mac)
        return replace(record, name=name) if name else record

    def headlines(self, query: Query) -> list[Headline]:
        return [self.named(headline) for headline in read_headlines(self.state, query)]

    def lines(self, query: Query) -> Iterator[bytes]:
        """Each incident's JSON. Evidence is passed on undecoded, which is many times faster."""
        if not self.names:
            yield from stream_lines(self.state, query)
            return
        for line in stream_lines(self.state, query):
            fields = _FIELDS.decode(line)
            address, mac = (msgspec.json.decode(fields[key]) for key in ("device", "mac"))
            name = self._name(address, mac)
            yield msgspec.json.encode({**fields, "name": name}) if name else line

    def _name(self, address: str, mac: str | None) -> str | None:
        return self.names.get(mac or "") or self.names.get(address)

    def match(self, text: str) -> str:
        """The address, network or MAC that the owner means, who may have typed a device's name."""
        try:
            return clean_device(text)
        except UserError:
            wanted = text.strip().casefold()
        # The owner's names come first, so that no device can take over another's by claiming it.
        found = {match for match, name in self.names.items() if name.casefold() == wanted} or {
            device.key for device in self.roster.devices if device.name and device.name.casefold() == wanted
        }
        if not found:
            raise UserError(f"{text!r} is no address, MAC or name of a device; `chameleon-sensor devices` lists them")
        if len(found) > 1:
            raise UserError(f"several devices are called {text!r}; choose one of {', '.join(sorted(found)[:5])}")
        return found.pop()

    def members(self, text: str) -> tuple[str, ...]:
        """The addresses and MACs under which the incidents of that device, or of that network's devices, stand."""
        match = self.match(text)
        if "/" not in match:
            return (match,)
        network = ip_network(match)
        addresses = {headline.device for headline in read_headlines(self.state)}
        return tuple(address for address in addresses if ip_address(address) in network)

    def command(self, verb: str, key: str) -> str:
        """A command on an incident, ready to be copied."""
        usual = self.state.absolute() == default_state()
        elsewhere = [] if usual else ["--state", printable(str(self.state.absolute()))]
        return shlex.join(["chameleon-sensor", verb, key[:SHORT_ID], *elsewhere])

    def explanations(self, incidents: list[Incident]) -> list[Explanation]:
        verdicts = read_verdicts(self.state, [incident.id for incident in incidents])
        return [
            replace(
                explain(self.named(one), self.roster.behind(one), self.status.log),
                verdict=_describe(verdicts.get(one.id)),
                choices=[Command(purpose, self.command(verb, one.id)) for verb, purpose in CHOICES.items()],
            )
            for one in incidents
        ]


def _describe(verdict: Verdict | None) -> str | None:
    if verdict is None:
        return None
    comment = f": {verdict.comment}" if verdict.comment else "."
    return f"You {verdict.outcome} this on {local_time(verdict.decided_at)}{comment}"
