import http.client
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing

import pytest
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from chameleon_sensor.config.settings import Tls
from chameleon_sensor.errors import UserError
from chameleon_sensor.outputs.background import MAX_CLIENTS
from chameleon_sensor.outputs.metrics import MAX_INCIDENT_SERIES, Reading, SensorCollector
from chameleon_sensor.outputs.tls import server_context
from chameleon_sensor.outputs.web import MAX_REQUEST_BYTES, WebServer
from chameleon_sensor.store.incidents import headline
from chameleon_sensor.store.status import Status
from tests.support.sample_incident import incident

HOSTILE = 'x"} 1\nchameleon_forged{a="\x1b\\' + "y" * 300
OPEN = [incident(0, severity="low"), *map(incident, range(1, 150)), incident(150, severity="high", name=HOSTILE)]


@pytest.fixture
def server(tmp_path):
    registry = CollectorRegistry()
    reading = Reading(Status(), [headline(one) for one in OPEN], {}, 0, 0, 0, 0)
    registry.register(SensorCollector(lambda: reading, tmp_path))
    with closing(WebServer("127.0.0.1:0", tmp_path, registry)) as server:
        server.start()
        yield server


def fetch(server, path, method="GET", context=None, **headers):
    connection = (
        http.client.HTTPSConnection(server.listen, context=context)
        if context
        else http.client.HTTPConnection(server.listen)
    )
    with closing(connection):
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


def test_incident_series_are_capped_and_names_stay_text(server):
    families = {family.name: family.samples for family in text_string_to_metric_families(fetch(server, "/metrics")[2])}
    series = families["chameleon_incident_open"]
    assert [sample.labels["id"] for sample in series] == [one.id for one in (OPEN[-1], *OPEN[1:MAX_INCIDENT_SERIES])]
    assert series[0].labels["name"] == ('x"} 1\\nchameleon_forged{a="\\x1b\\' + "y" * 64)[:64]
    assert [sample.value for sample in families["chameleon_incidents_open"]] == [1, 149, 1]


def test_the_page_is_guarded_and_read_only(server):
    status, headers, body = fetch(server, "/?device=%ff")
    assert (status, headers["X-Frame-Options"], "<html" in body) == (200, "DENY", True)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers
    assert [fetch(server, path, Host="rebound.example")[0] for path in ("/", "/metrics")] == [403, 403]
    assert (fetch(server, "/../state.db")[0], fetch(server, "/", "POST")[0]) == (404, 501)


def test_silent_clients_do_not_keep_prometheus_out(server):
    with ExitStack() as stack:
        silent = [stack.enter_context(socket.create_connection(server.server_address)) for _ in range(MAX_CLIENTS + 5)]
        assert fetch(server, "/metrics")[0] == 200
        silent[0].settimeout(5)
        assert silent[0].recv(1) == b""


def test_an_oversized_request_is_refused(server):
    assert fetch(server, "/metrics", Cookie="x" * (MAX_REQUEST_BYTES - 500))[0] == 200
    assert fetch(server, "/metrics", Cookie="x" * MAX_REQUEST_BYTES)[0] == 431


def test_a_port_in_use_is_named(server, tmp_path):
    with pytest.raises(UserError, match=f"cannot listen on {server.listen}: .* stop the program"):
        WebServer(server.listen, tmp_path, CollectorRegistry())


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make certificates")
def test_tls_admits_only_the_clients_of_one_authority(server, tmp_path):
    def certificate(name):
        files = str(tmp_path / f"{name}.crt"), str(tmp_path / f"{name}.key")
        options = f"-x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1".split()
        subprocess.run(["openssl", "req", *options, "-out", files[0], "-keyout", files[1]], check=True)
        return files

    def client(files):
        context = ssl.create_default_context(cafile=own[0])
        if files:
            context.load_cert_chain(*files)
        return context

    own, friend, stranger = map(certificate, ("sensor", "friend", "stranger"))
    server.tls = server_context(Tls(*own, client_ca=friend[0]))
    for refused in client(None), client(stranger), None:
        with pytest.raises((OSError, http.client.HTTPException)):
            fetch(server, "/metrics", context=refused)
    assert fetch(server, "/metrics", context=client(friend), Host="any.example")[0] == 200
    with pytest.raises(UserError, match="give a PEM certificate and its key"):
        server_context(Tls(own[0], stranger[1]))
