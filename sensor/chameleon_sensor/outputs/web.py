"""The HTTP server: the page at / and the metrics at /metrics. It changes nothing."""

import errno
import io
import socket
import ssl
import threading
from collections.abc import Collection
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from prometheus_client import CollectorRegistry, generate_latest

from chameleon_sensor.config.listen import split_listen
from chameleon_sensor.errors import UserError
from chameleon_sensor.outputs.background import BackgroundServer
from chameleon_sensor.outputs.guard import metrics_refusal, page_refusal
from chameleon_sensor.present.live import live_page
from chameleon_sensor.present.page import CONTENT_SECURITY_POLICY

MAX_REQUEST_BYTES = 32 << 10
PLAIN = "text/plain; charset=utf-8"
METRICS = "text/plain; version=0.0.4; charset=utf-8"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Answer = tuple[HTTPStatus, str, bytes]


class WebServer(BackgroundServer):
    def __init__(self, listen: str, state: Path, registry: CollectorRegistry) -> None:
        self.state = state
        self.registry = registry
        self.hosts: Collection[str] = ()
        self.tls: ssl.SSLContext | None = None
        self.rendering = threading.Lock()  # one page at a time, which bounds their memory
        self.host, port = split_listen(listen)
        try:
            found = socket.getaddrinfo(self.host, port, type=socket.SOCK_STREAM)
            family, _, _, _, address = min(found, key=lambda entry: entry[0])  # of a name's addresses, IPv4 first
            super().__init__(family, address, Handler)
        except (OSError, UnicodeError) as error:
            taken = getattr(error, "errno", None) == errno.EADDRINUSE
            remedy = "stop the program that uses it, or choose" if taken else "choose"
            cause = getattr(error, "strerror", error)
            raise UserError(f"cannot listen on {listen}: {cause}; {remedy} another address with --listen") from error

    @property
    def listen(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        if self.tls:  # the handshake happens at the first read, in the client's own thread
            connection = self.tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        return connection, address


class Handler(BaseHTTPRequestHandler):
    server: WebServer
    timeout = 10

    def handle(self) -> None:
        """Read the request's head first: left to itself, the base class takes megabytes of it."""
        head = bytearray()
        while (line := self.rfile.readline(MAX_REQUEST_BYTES - len(head))).strip():
            head += line
        if len(head) == MAX_REQUEST_BYTES:
            self.wfile.write(b"HTTP/1.0 431 Request Header Fields Too Large\r\nContent-Length: 0\r\n\r\n")
            return
        self.rfile = io.BytesIO(head)
        self.handle_one_request()

    def do_GET(self) -> None:
        try:
            status, kind, body = self._answer()
        except UserError as error:
            status, kind, body = _plain(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": kind, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _answer(self) -> Answer:
        server, client = self.server, self.client_address[0]
        path, _, query = self.path.partition("?")
        hosts = (server.host, *server.hosts)
        if path == "/metrics":
            if refusal := metrics_refusal(client, self.headers, hosts, tls=server.tls is not None):
                return _plain(HTTPStatus.FORBIDDEN, refusal)
            return HTTPStatus.OK, METRICS, generate_latest(server.registry)
        if refusal := page_refusal(client, self.headers, hosts):
            return _plain(HTTPStatus.FORBIDDEN, refusal)
        if path != "/":
            return _plain(HTTPStatus.NOT_FOUND, "There are only / and /metrics.")
        with server.rendering:
            return HTTPStatus.OK, "text/html; charset=utf-8", live_page(server.state, dict(parse_qsl(query))).encode()

    def version_string(self) -> str:
        return "chameleon"

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: a scrape every few seconds would wear the card."""


def _plain(status: HTTPStatus, text: str) -> Answer:
    return status, PLAIN, f"{text}\n".encode()
