"""Which bundle to run: the one that the owner pinned, or else the shelf's current one."""

from pathlib import Path

from chameleon_sensor.bundle.load import Bundle, load_bundle
from chameleon_sensor.bundle.manifest import STARTER
from chameleon_sensor.bundle.shelf import Shelf
from chameleon_sensor.daemon.faults import Faults
from chameleon_sensor.errors import UserError


class Models:
    def __init__(self, shelf: Shelf, pinned: Path | None, faults: Faults) -> None:
        self._shelf = shelf
        self._pinned = pinned
        self._faults = faults
        with faults.surviving("model"):
            shelf.recover()
        self._stamp = shelf.stamp()
        self.folder, self.bundle = (pinned, load_bundle(pinned)) if pinned else self._newest_that_loads()

    def refresh(self) -> bool:
        """Follow the shelf, and say whether `bundle` is now another one."""
        if self._pinned or (stamp := self._shelf.stamp()) == self._stamp:
            return False
        self._stamp = stamp
        if self._shelf.current() == self.folder:
            return False
        running = self.folder
        try:
            self.folder, self.bundle = self._newest_that_loads()
        except UserError as error:
            self._faults.report("model", str(error))
        return self.folder != running

    def _newest_that_loads(self) -> tuple[Path, Bundle]:
        folder, cause = self._shelf.current(), None
        while True:
            try:
                bundle = load_bundle(folder)
            except UserError as error:
                if folder == STARTER:
                    raise
                cause = str(error)
                folder = self._after_rejecting(folder, cause)
            else:
                self._faults.report("model", cause)
                return folder, bundle

    def _after_rejecting(self, folder: Path, cause: str) -> Path:
        try:
            self._shelf.reject(folder, cause)
        except UserError, OSError:
            return STARTER  # the shelf cannot be written, so it would offer the same folder again
        return self._shelf.current()
