"""Runs Zeek on a capture file, within limits of time and memory."""

import os
import resource
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from chameleon_sensor.errors import UserError
from chameleon_trainer.feed.packets import whole_length

MISSING = (
    "PCAPs need Zeek, which is not on the PATH or in /opt/zeek/bin; "
    "install it (https://zeek.org/get-zeek/) or give its path as --zeek"
)
SECONDS = 1800
MEGABYTES = 1536


@dataclass(frozen=True)
class Zeek:
    program: Path
    scripts: tuple[str, ...] = ()
    seconds: float = SECONDS
    megabytes: int = MEGABYTES
    _children: set[subprocess.Popen[bytes]] = field(default_factory=set, repr=False, compare=False)

    def stop(self) -> None:
        """End the runs that other threads are waiting for."""
        for child in self._children.copy():
            child.kill()

    @property
    def setup(self) -> str:
        """Differs whenever a capture that failed deserves another try."""
        files = [self.program, *map(Path, self.scripts)]
        return f"{self} {[file.stat().st_mtime_ns for file in files if file.exists()]}"

    def convert(self, capture: Path, scratch: Path) -> tuple[Path, str | None]:
        """The folder of the capture's logs, and a note if they cover only a part of it."""
        logs = scratch / "logs"
        failure = self._run(capture, logs)
        if failure is None:
            return logs, None
        # Zeek gives up at a torn packet, and with it every connection that is still open.
        length, size = whole_length(capture), capture.stat().st_size
        if not 0 < length < size:
            raise UserError(failure)
        mended = scratch / "mended.pcap"
        shutil.copyfile(capture, mended)
        os.truncate(mended, length)
        note = f"cut off: used the first {length:,} of {size:,} bytes"
        if self._run(mended, scratch / "mended") is None:
            return scratch / "mended", note
        if (logs / "conn.log").exists():
            return logs, f"{note}, without the connections that were still open"
        raise UserError(failure)

    def _run(self, capture: Path, logs: Path) -> str | None:
        """What Zeek complained of, if it failed."""
        logs.mkdir()
        command = [str(self.program), "-C", "-D", "-r", str(capture.absolute()), *self.scripts]
        with (logs / "output").open("w+b") as output:
            child = subprocess.Popen(command, cwd=logs, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            self._children.add(child)
            try:
                # The limit on CPU time also ends a Zeek whose round was killed.
                limits = {resource.RLIMIT_DATA: self.megabytes << 20, resource.RLIMIT_CPU: int(self.seconds) + 5}
                for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
                    with suppress(ProcessLookupError):
                        hard = resource.prlimit(child.pid, kind)[1]
                        resource.prlimit(child.pid, kind, (min(limit, hard) if hard >= 0 else limit,) * 2)
                status = child.wait(self.seconds)
            except subprocess.TimeoutExpired:
                raise UserError(f"Zeek took over {self.seconds:g} seconds; split it, or raise --zeek-seconds") from None
            finally:
                child.kill()
                child.wait()
                self._children.discard(child)
            output.seek(max(0, output.seek(0, os.SEEK_END) - 300))
            said = output.read().decode(errors="replace").strip().rpartition("\n")[2]
        if status < 0 or "out of memory" in said or "bad_alloc" in said:
            advice = f"if it needed over {self.megabytes} MB, split the capture or raise --zeek-megabytes"
            return f"Zeek crashed ({said or f'signal {-status}'}); {advice}"
        return f"Zeek could not read it: {said}" if status else None


def find_zeek(
    given: Path | None = None, scripts: Sequence[str] = (), seconds: float = SECONDS, megabytes: int = MEGABYTES
) -> Zeek | None:
    found = shutil.which(given) if given else shutil.which("zeek") or shutil.which("/opt/zeek/bin/zeek")
    if given and not found:
        raise UserError(f"{given} is no program; give the path of `zeek` as --zeek")
    # Zeek runs in another folder. A name that is no file here is one for Zeek's own search path.
    located = tuple(str(Path(script).absolute()) if Path(script).exists() else script for script in scripts)
    return Zeek(Path(found).absolute(), located, seconds, megabytes) if found else None
