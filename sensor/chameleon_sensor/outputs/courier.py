"""Sends one message, in a process of its own: Apprise is large, and a service may hang.

It reads one line of JSON. On failure it prints the cause and exits with status 1.
"""

import io
import json
import logging
import signal
import sys

import apprise

PATIENCE_SECONDS = 60


def is_known(url: str) -> bool:
    logging.getLogger("apprise").disabled = True
    return bool(apprise.Apprise().add(url))


def send(url: str, title: str, body: str, kind: str) -> str | None:
    """The cause of failure, or None."""
    courier = apprise.Apprise()
    if not courier.add(url):
        return "Apprise does not understand it; `chameleon-sensor config check` tests the URLs"
    warnings = io.StringIO()
    logging.getLogger("apprise").addHandler(logging.StreamHandler(warnings))
    if courier.notify(body, title, notify_type=apprise.NotifyType(kind), body_format=apprise.NotifyFormat.TEXT):
        return None
    return " ".join(warnings.getvalue().split())[:300] or "the service refused the message"


if __name__ == "__main__":
    signal.alarm(PATIENCE_SECONDS)  # which also ends it if the daemon has died
    if cause := send(**json.loads(sys.stdin.readline())):
        print(cause)
        sys.exit(1)
