import threading
import time
from contextlib import closing

from chameleon_sensor.outputs.stream import QUEUED, Publisher, subscribe
from chameleon_sensor.store.writer import Writer
from tests.support.daemon import until
from tests.support.sample_incident import incident


def take(stream, count, publisher):
    taken = []
    thread = threading.Thread(target=lambda: taken.extend(next(stream) for _ in range(count)), daemon=True)
    thread.start()
    until(lambda: publisher.tick() or not thread.is_alive())
    return taken


def test_a_subscriber_misses_nothing_when_slow_or_when_the_sensor_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr("chameleon_sensor.outputs.stream.BEAT_SECONDS", 0.05)
    state = tmp_path / ("deep" * 30)
    with closing(Writer(state)) as writer, closing(subscribe(state)) as stream:
        writer.save([incident(0, status="closed"), incident(1)])
        with closing(Publisher(state)) as publisher:
            assert take(stream, 1, publisher) == [incident(1)]
            time.sleep(0.3)
            publisher.publish(incident(1, revision=6))  # not stored, so it can only come by the socket
            assert take(stream, 1, publisher) == [incident(1, revision=6)]

            flood = [incident(2, revision=n) for n in range(20 * QUEUED)]  # more than every buffer on the way holds
            writer.save(flood[-1:])
            for one in flood:
                publisher.publish(one)
            last = (one for one in stream if one == flood[-1])
            assert take(last, 1, publisher) == flood[-1:]

        writer.save([incident(3)])
        with closing(Publisher(state)) as publisher:
            assert take(stream, 1, publisher) == [incident(3)]
