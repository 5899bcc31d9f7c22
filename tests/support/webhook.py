"""A service on loopback that takes Apprise's JSON notifications."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        (self.server.accepted if status == 200 else self.server.refused).append(message)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook(status=200):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.accepted, server.refused = status, [], []
        server.url = f"json://me:secret@127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
