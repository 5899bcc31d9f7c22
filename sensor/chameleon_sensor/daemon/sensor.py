"""The follower, the pipeline and the store, kept in step.

The log is the journal. A checkpoint holds a position together with the history up to it, so a restart only has to
replay from there. Incidents are stored sooner, as they open, rise and close; the ledger makes their replay harmless.
"""

import threading
import time
from collections.abc import Iterable, Sequence

from msgspec import Raw

from chameleon_sensor.bundle.load import Bundle
from chameleon_sensor.daemon.announcer import Announcer
from chameleon_sensor.daemon.faults import Faults
from chameleon_sensor.daemon.ledger import Ledger
from chameleon_sensor.daemon.vitals import Vitals
from chameleon_sensor.errors import UserError
from chameleon_sensor.follow.follower import Follower
from chameleon_sensor.follow.position import Position
from chameleon_sensor.outputs.metrics import Reading
from chameleon_sensor.pipeline import Pipeline
from chameleon_sensor.records.device import Device
from chameleon_sensor.records.incident import Incident
from chameleon_sensor.records.rule import Policy
from chameleon_sensor.store.folder import STATE
from chameleon_sensor.store.status import Status
from chameleon_sensor.store.writer import Checkpoint, Writer

CHECKPOINT_SECONDS = 300
LONGEST_CHECKPOINT_SECONDS = 900  # where so much changes that the usual pace would wear the card
CHANGED_BYTES_A_SECOND = 180  # SQLite writes each about 2.5 times, which makes 40 MB a day
RETRY_SECONDS = 20  # after a write has failed
GROWTH_SECONDS = 10  # how often subscribers hear of an incident that merely grew


def _unusable(writer: Writer, error: UserError) -> UserError:
    return UserError(f"{writer.state / STATE} was left as it is, since {error}")


def restored_pipeline(writer: Writer, bundle: Bundle, policy: Policy) -> Pipeline:
    pipeline = Pipeline(bundle, policy)
    try:
        pipeline.restore(writer.history())
    except UserError as error:
        raise _unusable(writer, error) from error
    return pipeline


def stored_position(writer: Writer) -> Position | None:
    try:
        return Position.decode(writer.position) if writer.position else None
    except UserError as error:
        raise _unusable(writer, error) from error


class Sensor:
    """One thread drives it. Any thread may call `status`, `reading`, `unsaved` and `devices`."""

    def __init__(
        self,
        follower: Follower,
        pipeline: Pipeline,
        writer: Writer,
        announcer: Announcer,
        vitals: Vitals,
        faults: Faults,
    ) -> None:
        self._follower = follower
        self._pipeline = pipeline
        self._writer = writer
        self._announcer = announcer
        self._vitals = vitals
        self._faults = faults
        self._ledger = Ledger(writer)
        self._lock = threading.RLock()
        self._policy = Policy()
        self._keep_days = 0
        self._grown: set[str] = set()  # since subscribers last heard
        self._growth_due = 0.0
        self._checkpoint_due = 0.0
        self._saved_position = follower.position
        self._saved_rotations = follower.rotations
        self._caught_up = False
        self._failing = False  # a write failed, and took with it changes that the pipeline will not give again

    def step(self) -> bool:
        """Score the next block, and say whether there was one."""
        block = self._follower.read()
        with self._lock:
            if block is not None and len(block.rows):
                self._pipeline.feed(block, every_score=False)
                self._vitals.traffic.observe(block.rows)
                self._announce(self._pipeline.incidents(urgent=True))
            self._vitals.note(self._follower)
            self._caught_up = block is None and not self._follower.lag
        # Without a stored place in each new file, a restart could not tell which archives it has still to read.
        first = self._saved_position is None and self._follower.position is not None
        if (first or self._follower.rotations != self._saved_rotations) and not self._failing:
            self.checkpoint()
        return block is not None

    def tick(self) -> None:
        """Do what is due by the wall clock. Call it about once a second."""
        now = time.monotonic()
        with self._lock:
            if now >= self._growth_due:
                self._growth_due = now + GROWTH_SECONDS
                self._collect()
                self._announcer.grown(map(self._ledger.incident, self._grown))
                self._grown.clear()
                self._close_abandoned()
            self._announcer.tick()
            if self._announcer.outbox() != self._writer.outbox:
                self._save()
        if now >= self._checkpoint_due and (self._failing or self._follower.position != self._saved_position):
            self.checkpoint()

    def configure(self, policy: Policy, keep_days: int) -> None:
        with self._lock:
            self._policy, self._keep_days = policy, keep_days
            self._pipeline.configure(policy)
            self._announce(self._pipeline.incidents(urgent=True))
            self._close_abandoned()
            self.checkpoint()

    def use(self, bundle: Bundle) -> None:
        with self._lock:
            self._pipeline.use(bundle)
            self._vitals.describe(model=bundle.manifest.version)
            self.checkpoint()

    def checkpoint(self) -> None:
        position = self._follower.position
        with self._lock, self._faults.surviving("checkpoint"):
            failed_before, self._failing = self._failing, True
            self._checkpoint_due = time.monotonic() + RETRY_SECONDS
            self._collect()
            whole = failed_before or self._writer.wants_whole_history()
            checkpoint = Checkpoint(
                position=position.encode() if position else None,
                changes=self._pipeline.changes(full=whole),
                whole=whole,
                devices=self._pipeline.devices(),
                status=self._vitals.status(self._pipeline, faults={}),
                keep_days=self._keep_days,
            )
            self._writer.save(map(self._ledger.incident, self._ledger.unsaved), self._announcer.outbox(), checkpoint)
            self._ledger.unsaved.clear()
            self._vitals.describe(checkpoint_at=time.time())
            self._saved_position, self._saved_rotations = position, self._follower.rotations
            paid_off = 0 if whole else min(len(checkpoint.changes) / CHANGED_BYTES_A_SECOND, LONGEST_CHECKPOINT_SECONDS)
            self._checkpoint_due = time.monotonic() + max(CHECKPOINT_SECONDS, paid_off)
            self._failing = False

    def status(self) -> Status:
        with self._lock:
            return self._vitals.status(self._pipeline, self._faults.current)

    def reading(self) -> Reading:
        with self._lock:
            notifier = self._announcer.notifier
            return Reading(
                status=self.status(),
                open=list(self._ledger.open.values()),
                names={scope.match: scope.name for scope in self._policy.scopes if scope.name},
                alerts=self._ledger.alerts,
                hidden=sum(self._pipeline.hidden().values()),
                notifications_pending=notifier.pending,
                notifications_sent=notifier.sent,
            )

    def unsaved(self) -> list[Raw]:
        """The incidents that are newer here than on the disk."""
        with self._lock:
            self._collect()
            return [Raw(line) for line in self._ledger.unsaved.values()]

    def devices(self) -> list[Device]:
        with self._lock:
            return self._pipeline.devices()

    def _collect(self) -> None:
        """Take in the incidents that have merely grown. They wait for the next checkpoint, to spare the disk."""
        self._grown |= {change.incident.id for change in self._ledger.enter(self._pipeline.incidents())}

    def _announce(self, incidents: Iterable[Incident]) -> None:
        if changes := self._ledger.enter(incidents):
            # Told before they are stored: a crash in between repeats a message, where the other order would lose one.
            self._announcer.announce(changes)
            for change in changes:
                self._grown.discard(change.incident.id)
            self._save([change.incident for change in changes])

    def _close_abandoned(self) -> None:
        if self._caught_up:  # a replay that is under way may yet meet them
            pipeline = self._pipeline
            self._announce(self._ledger.abandoned(pipeline.clock, self._policy.closed, pipeline.open_incidents))

    def _save(self, incidents: Sequence[Incident] = ()) -> None:
        if self._failing:
            return  # the next checkpoint stores them
        try:
            self._writer.save(incidents, self._announcer.outbox())
        except UserError as error:
            self._faults.report("checkpoint", str(error))
            self._failing, self._checkpoint_due = True, time.monotonic() + RETRY_SECONDS
        else:
            for incident in incidents:
                del self._ledger.unsaved[incident.id]
