"""A whole LAN: devices of every kind, their upsets, and perhaps a few infections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import ROW, Block, Rows
from chameleon_sensor.read.names import name_key
from chameleon_sensor.read.parser import BLOCK_ROWS
from chameleon_sensor.records.address import pack_mac, unpack_mac
from chameleon_trainer.simulate.addresses import scramble
from chameleon_trainer.simulate.attacks import FAMILIES
from chameleon_trainer.simulate.devices import DEVICE_KINDS, address_of, draw_kind, live
from chameleon_trainer.simulate.habits.basics import global_address, link_local
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.life import Life, Window
from chameleon_trainer.simulate.order import join, stop_at
from chameleon_trainer.simulate.place import Place, Stack, Tap, private_net
from chameleon_trainer.simulate.render import render
from chameleon_trainer.simulate.streams import Source, interleaved
from chameleon_trainer.simulate.traits import DAY, HOUR, Traits
from chameleon_trainer.simulate.upsets import RECENT_ROWS, UPSETS, clouds_before, disturb, draw_upset, sever

START = 1_767_571_200.0  # Monday 5 January 2026, midnight UTC
_PER_NET = 200
_FIRST_KINDS = ("camera", "plug", "speaker", "phone", "sensor", "tv", "hub", "laptop", "lock", "printer")
_UPSETS_PER_DEVICE_DAY = 0.25
_DAYS_PER_OUTAGE = 4
_ATTACK_LOT = 70_000  # enough for a scan of every port


@dataclass(frozen=True, slots=True)
class Member:
    address: str
    kind: str
    name: str
    mac: str
    family: str | None = None  # of the attack that it makes or suffers
    onset: float | None = None


@dataclass(frozen=True, slots=True)
class _Script:
    """All that decides one member's rows."""

    member: Member
    place: Place
    seed: int
    born: float | None  # its first set-up, if that falls within the log
    upsets: list[tuple[str, float, int]]  # name, onset and seed


@dataclass(frozen=True)
class Site:
    start: float
    end: float
    identities: bool
    attack_rows: int
    scripts: list[_Script]

    @property
    def devices(self) -> list[Member]:
        return [script.member for script in self.scripts]

    def blocks(self) -> Iterator[Block]:
        names = {name_key(member.name): member.name for member in self.devices} if self.identities else {}
        sources = [self._healthy(script) for script in self.scripts]
        sources += [self._attack(script) for script in self.scripts if script.member.family]
        directory = _Directory(self.scripts)
        for rows in interleaved(sources):
            if self.identities:
                directory.identify(rows)
            for at in range(0, len(rows), BLOCK_ROWS):
                yield Block(rows[at : at + BLOCK_ROWS], names)

    def rows(self) -> Rows:
        return join([np.zeros(0, ROW), *(block.rows for block in self.blocks())])

    def _habits(self, script: _Script, window: Window, rng: np.random.Generator) -> Rows:
        since, fresh = script.born or self.start, script.born is not None
        live(Life(Traits(script.seed), rng, script.place, window, since, prompt=fresh), script.member.kind)
        return render(window.table(self.end), script.place, rng)[0]

    def _known_place(self, script: _Script) -> Place:
        """The member's place, with the servers that it uses, which a trial run shows."""
        since = script.born or self.start
        rows = self._habits(script, Window(since, since + DAY, 300), np.random.default_rng(script.seed))
        return replace(script.place, clouds=Host(rows, script.member.address).clouds)

    def _healthy(self, script: _Script) -> Source:
        rng, member = np.random.default_rng(script.seed), script.member
        places: dict[float, Place] = {}
        earlier = np.zeros(0, ROW)
        start, length, wanted = script.born or self.start, HOUR, min(max(3000, 200_000 // len(self.scripts)), 8000)
        while start < self.end:
            end = min(start + length, self.end)
            rows = self._habits(script, Window(start, end), rng)
            usual = join([earlier, rows])
            earlier = usual[-RECENT_ROWS:]
            for name, onset, seed in script.upsets:
                rows = sever(Host(rows, member.address), name, onset)
                if onset < max(end, rows["ts"].max(initial=0)):
                    if onset not in places:
                        places[onset] = replace(script.place, clouds=clouds_before(Host(usual, member.address), onset))
                    life = Life(Traits(seed), rng, places[onset], Window(start, end), onset, prompt=True)
                    rows = disturb(life, Host(rows, member.address, member.kind), name, self.end)
            if self.identities:  # a request for an address shows who sent it only by its MAC address
                rows["orig_mac"][rows["resp_p"] == 67] = pack_mac(member.mac)
            yield stop_at(rows, self.end), end
            start, length = end, min(length * min(max(wanted / (len(rows) + 1), 0.5), 6), 7 * DAY)

    def _attack(self, script: _Script) -> Source:
        family, onset = script.member.family, script.member.onset
        assert family is not None and onset is not None
        rng, place = np.random.default_rng(script.seed + 1), self._known_place(script)
        start, left = onset, self.attack_rows
        yield np.zeros(0, ROW), onset
        while start < self.end and left > 0:
            window = Window(start, self.end, min(left, _ATTACK_LOT))
            FAMILIES[family].run(Life(Traits(script.seed + 1), rng, place, window, onset))
            rows = render(window.table(self.end), place, rng, left)[0]
            yield stop_at(rows, self.end), window.end
            start, left = window.end, left - len(rows)


class _Directory:
    """The MAC address and name behind each address of a member."""

    def __init__(self, scripts: list[_Script]) -> None:
        owners = [(alias(it.place.me), it.member) for it in scripts for alias in (int, link_local, global_address)]
        self.entries = np.zeros(len(owners), ROW)
        scripts[0].place.book.write(self.entries, "orig", np.array([address for address, _ in owners]))
        self.entries["orig_mac"] = [pack_mac(member.mac) for _, member in owners]
        self.entries["orig_name"] = [name_key(member.name) for _, member in owners]
        self.entries = self.entries.take(np.argsort(self.entries["orig_lo"]))

    def identify(self, rows: Rows) -> None:
        known = self.entries["orig_lo"]
        for side in ("orig", "resp"):
            at = np.searchsorted(known, rows[f"{side}_lo"]).clip(max=len(known) - 1)
            found = known[at] == rows[f"{side}_lo"]
            for field in ("mac", "name"):
                rows[f"{side}_{field}"][found] = self.entries[f"orig_{field}"][at[found]]


def _kinds(trait: Traits, count: int) -> list[str]:
    """The commonest kinds first, then one of every other, and then more by their shares."""
    kinds = list(dict.fromkeys((*_FIRST_KINDS, *DEVICE_KINDS)))[:count]
    while len(kinds) < count:
        if (kind := draw_kind(trait)) != "gateway":
            kinds.append(kind)
    return kinds


def _places(trait: Traits, kinds: list[str], settled: list[bool]) -> list[Place]:
    net, tap = private_net(trait) & ~0x3F00, replace(Tap.draw(trait), offloads=False)
    net += 0x100 * (len(kinds) <= _PER_NET)
    gateway, midnight = net + 1, 0.0
    slots = trait.sample(range(_PER_NET * -(-len(kinds) // _PER_NET)), len(kinds))
    addresses = [net + slot // _PER_NET * 0x100 + 10 + slot % _PER_NET for slot in slots]
    present = [(address, kind) for address, kind, old in zip(addresses, kinds, settled, strict=True) if old]
    others = [address for address, kind in present if kind != "gateway"] + [net + 2, net + 3]
    phones = [address for address, kind in present if kind in ("phone", "laptop")] or [net + 2]
    resolvers = [address for address, kind in present if kind == "resolver"][:1] + [gateway] * 2 + [trait.server()]
    places = []
    for me, kind in zip(addresses, kinds, strict=True):
        near = tuple(address for address in trait.sample(others, min(len(others), 30)) if address != me)
        resolver, phone = (trait.choice([it for it in some if it != me] or near) for some in (resolvers, phones))
        place = Place(me, me & ~0xFF, gateway, resolver, phone, near, Stack.draw(trait), tap, midnight)
        if kind == "gateway":
            place = replace(place, me=gateway, net=net, gateway=trait.server(), resolver=trait.server())
        places.append(place)
    return places


def _schedule_upsets(trait: Traits, scripts: list[_Script], start: float, days: float) -> None:
    """Outages strike every device at once. Each other kind of upset comes up once before any is repeated."""
    for _ in range(int(days / _DAYS_PER_OUTAGE + trait.random())):
        outage = ("outage", start + trait.uniform(0.1, 0.95) * days * DAY, trait.key())
        for script in scripts:
            if outage[1] > (script.born or start):
                script.upsets.append(outage)
    names = [name for name in UPSETS if name != "outage"]
    trait.shuffle(names)
    for number in range(int(len(scripts) * days * _UPSETS_PER_DEVICE_DAY + trait.random())):
        script, name = trait.choice(scripts), names[number] if number < len(names) else draw_upset(trait)
        script.upsets.append((name, trait.uniform(script.born or start, start + days * DAY), trait.key()))
    for script in scripts:  # what is added first must also fail in an outage, and move with its server
        script.upsets.sort(key=lambda upset: (upset[0] == "moved-servers", upset[0] == "outage", upset[1]))


def site(
    seed: int,
    devices: int = 50,
    days: float = 7.0,
    *,
    infected: Sequence[str] = (),
    identities: bool = False,
    start: float = START,
    attack_rows: int = 5000,
    onsets: tuple[float, float] = (0.55, 0.75),
) -> Site:
    """Each family in `infected` strikes one device, at a fraction of the log within `onsets`.

    The harmless rows are the same with and without infections.
    """
    if len(infected) > devices:
        raise UserError(f"{len(infected)} infections need as many devices, and the site has {devices}.")
    trait, striking = Traits(seed), Traits(f"infections {seed}")
    kinds = _kinds(trait, devices)
    settled = [number < len(DEVICE_KINDS) or trait.chance(0.85) for number in range(devices)]
    scripts = []
    for number, place in enumerate(_places(trait, kinds, settled)):
        kind, mac = kinds[number], unpack_mac(0x02C4 << 32 | int(scramble(seed & 0xFFFF, 1)[0]) & ~0xFFFF | number)
        member = Member(address_of(place), kind, f"sim-{kind}-{kinds[: number + 1].count(kind)}", str(mac))
        born = None if settled[number] else start + trait.uniform(0, 0.8) * days * DAY
        if number < len(infected):
            onset = max(start + striking.uniform(*onsets) * days * DAY, born or start)
            member = replace(member, family=infected[number], onset=onset)
        scripts.append(_Script(member, place, trait.key(), born, []))
    _schedule_upsets(trait, scripts, start, days)
    return Site(start, start + days * DAY, identities, attack_rows, scripts)


def busy_site(seed: int, devices: int = 300) -> Site:
    """A load for speed measurements: ten days of many devices, with scans and floods from the first days on."""
    infected = ("fast-scan", "worm-bot", "udp-scan", "port-scan", "flood", "spoofed-flood-in") * 2
    return site(seed, devices, 10, infected=infected, attack_rows=400_000, onsets=(0.005, 0.3))
