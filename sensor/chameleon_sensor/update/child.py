"""One scheduled check. Its memory goes back to the system when it ends, and a crash in it spares the daemon."""

import os
import signal
import sys
from pathlib import Path

from chameleon_sensor.errors import UserError
from chameleon_sensor.update.check import Order, check


def main() -> None:
    state, url, trust, channel = sys.argv[1:]
    os.nice(10)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        check(Path(state), Order(url, Path(trust), "canary" if channel == "canary" else "stable"))
    except (UserError, OSError) as error:
        sys.exit(f"Cannot record the check for a new model: {error}")


if __name__ == "__main__":
    main()
