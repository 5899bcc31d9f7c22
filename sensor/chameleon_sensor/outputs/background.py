"""A server beside the scoring loop: it sleeps until a client comes, and serves only so many at once."""

import logging
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from typing import Any

MAX_CLIENTS = 32

log = logging.getLogger(__name__)


class BackgroundServer(socketserver.ThreadingMixIn, socketserver.TCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 64

    def __init__(
        self, family: socket.AddressFamily, address: Any, handler: type[socketserver.BaseRequestHandler]
    ) -> None:
        self.address_family = family
        super().__init__(address, handler)
        self._clients: dict[Any, None] = {}  # oldest first
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stopping = True
        if self._thread.is_alive():
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
            self._thread.join(1)
        self.server_close()

    def _serve(self) -> None:
        while not self._stopping:
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        """When full, hang up on the oldest client: those that say nothing cannot then keep Prometheus out."""
        self._clients[request] = None
        for oldest in list(self._clients)[:-MAX_CLIENTS]:
            self._clients.pop(oldest, None)
            with suppress(OSError):
                socket.socket.shutdown(oldest, socket.SHUT_RDWR)  # beneath TLS, which another thread is using
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        self._clients.pop(request, None)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if isinstance(sys.exception(), OSError):  # the client left, stalled, or failed the handshake
            log.debug("Dropped a client: %s", sys.exception())
        else:
            log.exception("Could not answer a request")
