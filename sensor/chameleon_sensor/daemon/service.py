"""Puts the daemon together, and runs its loop."""

import logging
import time
from contextlib import ExitStack, closing

from prometheus_client import CollectorRegistry, ProcessCollector

from chameleon_sensor.bundle.shelf import Shelf
from chameleon_sensor.config.settings import Update
from chameleon_sensor.daemon.announcer import Announcer
from chameleon_sensor.daemon.faults import Faults
from chameleon_sensor.daemon.models import Models
from chameleon_sensor.daemon.sensor import RETRY_SECONDS, Sensor, restored_pipeline, stored_position
from chameleon_sensor.daemon.setup import Arguments, Setup, load_setup
from chameleon_sensor.daemon.signals import Signals
from chameleon_sensor.daemon.systemd import Supervisor
from chameleon_sensor.daemon.vitals import Vitals
from chameleon_sensor.follow.follower import Follower
from chameleon_sensor.heap import keep_heap_small
from chameleon_sensor.outputs.live import LiveServer
from chameleon_sensor.outputs.metrics import SensorCollector
from chameleon_sensor.outputs.notifier import Notifier
from chameleon_sensor.outputs.stream import Publisher
from chameleon_sensor.outputs.web import WebServer
from chameleon_sensor.store import decisions
from chameleon_sensor.store.folder import sole_use
from chameleon_sensor.store.writer import Writer
from chameleon_sensor.update.metrics import UpdateCollector
from chameleon_sensor.update.schedule import Schedule

TICK_SECONDS = 0.5

log = logging.getLogger(__name__)


def serve(arguments: Arguments, signals: Signals) -> None:
    """Run until asked to stop."""
    keep_heap_small()
    setup = load_setup(arguments)
    with sole_use(arguments.state), ExitStack() as parts:
        Service(arguments, setup, parts).run(signals)


class Service:
    def __init__(self, arguments: Arguments, setup: Setup, parts: ExitStack) -> None:
        """Whatever must be closed goes on `parts`."""
        state = arguments.state
        self._arguments, self._setup = arguments, setup
        self._supervisor = Supervisor()
        self._faults = faults = Faults()
        shelf = Shelf(state)
        self._models = Models(shelf, arguments.model, faults)
        self._decisions_stamp = decisions.stamp(state)
        self._decisions = decisions.read_decisions(state)
        self._decisions_retry = 0.0
        self._updates: Schedule | None = None
        self._update_settings = Update()
        parts.callback(self._schedule_updates, Update())

        registry = CollectorRegistry()
        self._web = parts.enter_context(closing(WebServer(setup.listen, state, registry)))
        writer = parts.enter_context(closing(Writer(state)))
        pipeline = restored_pipeline(writer, self._models.bundle, self._decisions.over(setup.config.policy()))
        self._follower = parts.enter_context(Follower(setup.log, stored_position(writer)))
        self._notifier = parts.enter_context(closing(Notifier(writer.outbox)))
        announcer = Announcer(state, parts.enter_context(closing(Publisher(state))), self._notifier, faults)
        self._vitals = Vitals(writer.last_status, setup.log, self._models.bundle.manifest.version)
        self._vitals.describe(listen=self._web.listen, config=arguments.config and str(arguments.config.absolute()))
        self._sensor = sensor = Sensor(self._follower, pipeline, writer, announcer, self._vitals, faults)

        registry.register(SensorCollector(sensor.reading, state))
        registry.register(UpdateCollector(shelf))
        ProcessCollector(registry=registry)
        live = LiveServer(state, {"status": sensor.status, "incidents": sensor.unsaved, "devices": sensor.devices})
        self._live = parts.enter_context(closing(live))

    def run(self, signals: Signals) -> None:
        signals.wake = self._follower.wake
        self._apply(self._setup)
        self._log_model()
        self._sensor.step()  # so that the first answer already says whether there is a log
        self._live.start()
        self._web.start()
        scheme = "https" if self._setup.tls else "http"
        log.info("Following %s; state in %s", self._setup.log, self._arguments.state)
        log.info("Serving %s://%s/ and /metrics", scheme, self._web.listen)
        self._supervisor.tell("READY=1")
        self._loop(signals)
        self._supervisor.tell("STOPPING=1")
        self._notifier.close()
        self._sensor.checkpoint()
        log.info("Stopped")

    def _loop(self, signals: Signals) -> None:
        tick_due = 0.0
        while not signals.stop:
            if signals.reload:
                signals.reload = False
                self._reload()
            # Looked for before every block, so that a rule covers all the lines that are written after it.
            self._follow_decisions()
            if time.monotonic() >= tick_due:
                tick_due = time.monotonic() + TICK_SECONDS
                self._tick()
            if not self._sensor.step():
                self._follower.wait(TICK_SECONDS)

    def _tick(self) -> None:
        self._supervisor.pulse()
        if self._models.refresh():
            self._sensor.use(self._models.bundle)
            self._log_model()
        if self._updates:
            self._updates.tick()
        self._sensor.tick()

    def _log_model(self) -> None:
        log.info("Using model %s from %s", self._models.bundle.manifest.version, self._models.folder)

    def _follow_decisions(self) -> None:
        stamp = decisions.stamp(self._arguments.state)
        retry = "decisions" in self._faults.current and time.monotonic() >= self._decisions_retry
        if stamp != self._decisions_stamp or retry:
            self._decisions_stamp, before = stamp, self._decisions
            self._decisions_retry = time.monotonic() + RETRY_SECONDS
            with self._faults.surviving("decisions"):
                self._decisions = decisions.read_decisions(self._arguments.state)
            if self._decisions != before:
                self._configure()

    def _reload(self) -> None:
        running = self._setup
        with self._faults.surviving("config"):
            wanted = load_setup(self._arguments)
            self._apply(Setup(wanted.config, running.log, running.listen, wanted.tls))
            log.info("Reloaded the configuration")
            if (wanted.log, wanted.listen) != (running.log, running.listen):
                log.warning("A new `log` or `listen` takes effect when the sensor is restarted")

    def _apply(self, setup: Setup) -> None:
        self._setup = setup
        self._web.tls, self._web.hosts = setup.tls, setup.config.page_hosts
        self._notifier.configure(setup.config.notify)
        self._vitals.describe(configured=setup.config.policy())
        self._schedule_updates(Update() if self._arguments.model else setup.config.update)
        self._configure()

    def _configure(self) -> None:
        config = self._setup.config
        self._sensor.configure(self._decisions.over(config.policy()), config.keep_days)

    def _schedule_updates(self, update: Update) -> None:
        if update == self._update_settings:
            return
        if self._updates:
            self._updates.close()
        self._update_settings, self._updates = update, None
        if update.url and update.trust:
            self._updates = Schedule(
                self._arguments.state, update.url, update.trust, update.channel, update.every_hours
            )
