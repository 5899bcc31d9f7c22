from email.message import Message

import pytest

from chameleon_sensor.outputs.guard import metrics_refusal, page_refusal

BROWSER = {"User-Agent": "Mozilla/5.0", "Accept-Language": "en"}


@pytest.mark.parametrize(
    ("client", "host", "others", "page", "metrics"),
    [
        ("127.0.0.1", "127.0.0.1:9478", {}, True, True),
        ("::1", "[::1]:8000", {}, True, True),
        ("::ffff:127.0.0.1", "LocalHost.:8000", BROWSER, True, True),
        ("127.0.0.1", "sensor.example", BROWSER, True, True),
        ("127.0.0.1", "rebound.example:9478", BROWSER, False, False),
        ("127.0.0.1", "localhost.rebound.example", {}, False, False),
        ("127.0.0.1", "127.0.0.1.rebound.example", {}, False, False),
        ("127.0.0.1", "", {}, False, False),
        ("192.168.1.5", "localhost", {"X-Forwarded-For": "127.0.0.1"}, False, True),
        ("192.168.1.5", "gateway.lan:9478", {"User-Agent": "Prometheus/3"}, False, True),
        ("192.168.1.5", "rebound.example:9478", BROWSER, False, False),
        ("127.0.0.1", "localhost", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, True, True),
        ("127.0.0.1", "localhost", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, False, False),
        ("127.0.0.1", "localhost", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"}, False, False),
    ],
)
def test_who_gets_an_answer(client, host, others, page, metrics):
    headers = Message()
    for name, value in {"Host": host, **others}.items():
        headers[name] = value
    assert (page_refusal(client, headers, ["sensor.example:443"]) is None) == page
    assert (metrics_refusal(client, headers, ["sensor.example:443"], tls=False) is None) == metrics
