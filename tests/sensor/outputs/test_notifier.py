from contextlib import closing

from chameleon_sensor.config.settings import Notify
from chameleon_sensor.outputs.notifier import BURST, Notifier
from tests.support.daemon import until
from tests.support.sample_incident import incident
from tests.support.webhook import webhook


def notifier_for(*urls, stored=b"", **settings):
    notifier = Notifier(stored)
    notifier.configure(Notify(urls, **settings))
    return notifier


def settle(notifier, condition):
    until(lambda: notifier.tick() or condition())


def test_a_burst_is_limited_even_across_a_restart_and_the_rest_go_together():
    with webhook() as service:
        notifier = notifier_for(service.url)
        for number in range(BURST):
            notifier.add(incident(number))
            settle(notifier, lambda: not notifier.pending)
        for number in range(10, 30):
            notifier.add(incident(number, severity="high" if number == 20 else "medium"))
        notifier.add(incident(30, severity="low"))

        with closing(notifier_for(service.url, stored=notifier.encode())) as restarted:
            restarted.tick()
        assert (len(service.accepted), restarted.pending) == (BURST, 20)

        restarted.configure(Notify((service.url,), per_hour=3600))
        settle(restarted, lambda: not restarted.pending)
    digest = service.accepted[BURST]
    assert digest["title"] == f"Chameleon: {incident(20).device}, scan, and 19 more"
    assert "And 15 more" in digest["message"]
    assert digest["type"] == "failure"


def test_a_failing_service_neither_holds_up_nor_repeats_another():
    with webhook(500) as failing, webhook() as working:
        notifier = notifier_for(failing.url, working.url)
        notifier.add(incident(name="<b>@everyone</b>\x1b[2J\nBcc: x"))
        settle(notifier, lambda: notifier.sent)
        assert notifier.problem.startswith("URL 1: ")
        assert "secret" not in notifier.problem + notifier.encode().decode()

        failing.status = 200
        restarted = notifier_for(failing.url, working.url, stored=notifier.encode())
        settle(restarted, lambda: not restarted.pending)
    assert failing.accepted == failing.refused == working.accepted
    (message,) = working.accepted
    assert not set("<>@\x1b") & set(message["title"] + message["message"])
    assert "\n" not in message["title"]


def test_a_mended_url_takes_over_the_queue():
    notifier = notifier_for("jsno://typo")
    notifier.add(incident())
    settle(notifier, lambda: notifier.problem)
    assert "does not understand" in notifier.problem
    with webhook() as service:
        notifier.configure(Notify((service.url,)))
        settle(notifier, lambda: notifier.sent)
    assert (len(service.accepted), notifier.problem) == (1, None)
