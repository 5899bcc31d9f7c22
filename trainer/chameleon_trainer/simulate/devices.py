"""Whole healthy devices, each a random choice among the habits of its kind."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chameleon_sensor.records.address import IPV4_PREFIX, unpack
from chameleon_trainer.simulate.addresses import Floats
from chameleon_trainer.simulate.habits import basics, cloud, people, serving
from chameleon_trainer.simulate.habits.setup import set_up
from chameleon_trainer.simulate.host import Host
from chameleon_trainer.simulate.life import UNLIMITED, Life, Window
from chameleon_trainer.simulate.makers import exchange
from chameleon_trainer.simulate.order import stop_at
from chameleon_trainer.simulate.place import Place, draw_place
from chameleon_trainer.simulate.render import render
from chameleon_trainer.simulate.traits import DAY, HOUR, MINUTE, Traits, new_seed

Habit = Callable[[Life], None]
Habits = dict[Habit, float]  # how many times a device has each habit, on average

_QUIET: Habits = {
    basics.lease: 0.8,
    basics.clock: 0.5,
    basics.link_chatter: 0.25,
    basics.leftovers: 0.3,
    basics.dead_endpoint: 0.12,
    basics.blocked_service: 0.06,
    basics.telemetry: 0.05,
    cloud.check_for_updates: 0.4,
    cloud.reconnect: 0.06,
}
_MAINS: Habits = _QUIET | {
    basics.clock: 0.85,
    basics.link_chatter: 0.5,
    basics.announce: 0.6,
    basics.used_locally: 0.5,
    basics.leftovers: 0.6,
    basics.name_checks: 0.25,
    basics.blocked_service: 0.12,
    basics.telemetry: 0.1,
    cloud.stay_connected: 0.9,
    cloud.report: 0.8,
    cloud.check_connectivity: 0.2,
    cloud.ping_around: 0.15,
}
_MEDIA: Habits = _MAINS | {
    basics.announce: 1,
    cloud.report: 2.5,
    cloud.events: 1,
    cloud.stream_media: 1.3,
    cloud.check_connectivity: 0.8,
    cloud.ping_around: 0.4,
    cloud.find_nearest_region: 0.25,
    cloud.trace_route: 0.15,
    cloud.measure_speed: 0.15,
    serving.discover: 0.4,
    people.use_neighbours: 0.15,
}
_PERSONAL: Habits = _MAINS | {
    basics.used_locally: 0.1,
    basics.leftovers: 1,
    people.browse: 1,
    people.use_web_apps: 0.8,
    people.use_neighbours: 0.9,
    people.background_apps: 1,
    people.sync_files: 0.6,
    cloud.stream_media: 0.6,
    cloud.live_view: 0.7,
    cloud.find_nearest_region: 0.15,
    serving.discover: 0.5,
    serving.keep_tunnel: 0.1,
    cloud.measure_speed: 0.1,
}
_BOX: Habits = _MAINS | {basics.clock: 1, cloud.stay_connected: 0.3, cloud.check_for_updates: 1, cloud.trace_route: 0.1}

# Each kind's share of a site, and its habits.
PROFILES: dict[str, tuple[float, Habits]] = {
    "sensor": (10, _QUIET | {cloud.report_rarely: 1, cloud.events: 0.5}),
    "plug": (11, _MAINS | {cloud.stay_connected: 1, cloud.report: 0.5, cloud.events: 0.3}),
    "lock": (7, _QUIET | {cloud.stay_connected: 1, cloud.events: 0.6, basics.dead_endpoint: 0.25}),
    "appliance": (7, _MAINS | {cloud.report: 1.3, cloud.events: 0.7}),
    "camera": (11, _MAINS | {cloud.upload_clips: 0.9, cloud.rendezvous: 0.45, cloud.live_view: 0.8, cloud.events: 0.5}),
    "speaker": (7, _MEDIA | {cloud.live_view: 0.15}),
    "tv": (5, _MEDIA | {basics.blocked_service: 0.3, people.browse: 0.15}),
    "hub": (6, _MAINS | {serving.poll_neighbours: 1, serving.discover: 0.7, cloud.report: 1.5, cloud.events: 0.5}),
    "printer": (3, _QUIET | {basics.announce: 2, basics.used_locally: 1.5, cloud.report_rarely: 0.7}),
    "laptop": (8, _PERSONAL | {people.share_files: 0.25, people.work_remotely: 0.4, serving.probe_peers: 0.1}),
    "phone": (6, _PERSONAL | {cloud.stay_connected: 2, cloud.events: 1}),
    "resolver": (3, _BOX | {serving.resolve_recursively: 1}),
    "nas": (3, _BOX | {serving.back_up: 1, serving.serve_files: 1, people.share_files: 0.15, cloud.rendezvous: 0.2}),
    "gateway": (
        3,
        _BOX | {serving.forward_queries: 1, cloud.ping_around: 1, serving.poll_neighbours: 0.4, basics.lease: 0},
    ),
    "server": (
        6,
        _BOX
        | {
            serving.background_scans: 1,
            serving.serve_public: 0.6,
            people.background_apps: 0.4,
            people.browse: 0.3,
            people.use_web_apps: 0.3,
        },
    ),
    "vpn": (3, _BOX | {serving.keep_tunnel: 1, serving.probe_peers: 1, cloud.find_nearest_region: 0.5}),
    "board": (
        4,
        {
            basics.clock: 1,
            basics.lease: 0.5,
            basics.name_checks: 0.5,
            basics.link_chatter: 0.3,
            cloud.check_for_updates: 0.3,
            basics.used_locally: 0.3,
        },
    ),
}
DEVICE_KINDS = tuple(PROFILES)
_EARLIEST, _LATEST = 1.55e9, 1.79e9


def draw_kind(trait: Traits) -> str:
    return trait.choices(DEVICE_KINDS, [share for share, _ in PROFILES.values()])[0]


def live(life: Life, kind: str) -> None:
    """Fill the window with the device's habits, after its set-up if this is its first day."""
    trait = life.trait
    if life.prompt:
        set_up(life, life.once())
        life = life.stage(trait.scale(5, 120))
    for habit, mean in PROFILES[kind][1].items():
        for _ in range(int(mean + trait.random())):
            habit(life)


def address_of(place: Place) -> str:
    return unpack(0, IPV4_PREFIX | place.me)


def _settle(trait: Traits, kind: str) -> Place:
    public = kind == "server" and trait.chance(0.65)
    place = draw_place(trait, public=public)
    if public:
        return replace(place, tap=replace(place.tap, marks=True))
    return (
        replace(place, me=place.gateway, gateway=trait.server(), resolver=trait.server())
        if kind == "gateway"
        else place
    )


def _finish(flows: Floats, place: Place, kind: str, rng: np.random.Generator, max_rows: int | None) -> Host:
    rows = render(flows, place, rng, max_rows)[0]
    return Host(stop_at(rows, rows["ts"].max()), address_of(place), kind)


def device(
    rng: np.random.Generator,
    kind: str | None = None,
    *,
    span: float = DAY,
    start: float | None = None,
    fresh: bool | None = None,
    max_rows: int | None = None,
) -> Host:
    """A device over `span` seconds, from its first set-up or met in mid-life. `max_rows` ends the log early."""
    trait = Traits(new_seed(rng))
    kind = kind or draw_kind(trait)
    start = trait.uniform(_EARLIEST, _LATEST) if start is None else start
    fresh = trait.chance(0.3) if fresh is None else fresh
    place, window = _settle(trait, kind), Window(start, start + span, max_rows or UNLIMITED)
    slow = trait.scale(1, 12) if max_rows and max_rows < span / 10 and trait.chance(0.5) else 1
    life = Life(trait, rng, place, window, start, prompt=fresh, slow=slow)
    exchange(life, life.once(), trait.server(), trait.cloud_port())  # so that no log is empty
    live(life, kind)
    return _finish(window.table(start + span), place, kind, rng, max_rows)


def setups(rng: np.random.Generator, kind: str | None = None, *, max_rows: int | None = None) -> Host:
    """A device that is reset and set up again and again, as on a test bench, and runs a few minutes each time."""
    trait = Traits(new_seed(rng))
    kind = kind or trait.choice(DEVICE_KINDS[: DEVICE_KINDS.index("laptop")])
    place, start, seed = _settle(trait, kind), trait.uniform(_EARLIEST, _LATEST), trait.key()
    length, count = trait.scale(MINUTE, 10 * MINUTE), trait.count(1, 20)
    pauses = [trait.scale(HOUR, 120 * DAY) if trait.chance(0.2) else trait.scale(20, 600) for _ in range(count - 1)]
    starts = start + np.cumsum([0, *(length + pause for pause in pauses)])
    whole = Window(start, starts[-1] + length, max_rows or UNLIMITED)
    set_up(Life(trait, rng, place, whole, start), starts)
    tables = [whole.table()]
    for moment in starts[:: max(1, count // 2)]:  # some rounds run on into the device's ordinary habits
        window = Window(moment, moment + length, whole.most)
        live(Life(Traits(seed), rng, place, window, moment + 30), kind)
        tables.append(window.table(moment + length))
    return _finish(np.concatenate(tables, axis=1), place, kind, rng, max_rows)
