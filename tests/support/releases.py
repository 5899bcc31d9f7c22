"""Bundles whose verdicts are plain to see, and a real repository behind a real web server that can misbehave."""

import hashlib
import json
import shutil
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from chameleon_sensor.bundle.manifest import MANIFEST, STARTER, Manifest, Model, Thresholds
from chameleon_sensor.bundle.shelf import Release, digest
from chameleon_sensor.features.catalogue import NAMES
from chameleon_trainer.publish.repository import Repository

NEVER = 1e30


def shelved(shelf, folder, version):
    """What `Shelf.install` takes, for a copy of the starter bundle under another version."""
    shutil.copytree(STARTER, folder)
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | {"version": version}))
    shelf.folder.mkdir(exist_ok=True)
    return folder, Release(version, digest(folder), 0, "test", "stable", "")


def _graph(above):
    shapes = {"features": [None, 1], "score": [None]}
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in shapes.items()]
    nodes = [
        helper.make_node("Reshape", ["features", "flat"], ["column"]),
        helper.make_node("Greater", ["column", "above"], ["verdict"]),
        helper.make_node("Cast", ["verdict"], ["score"], to=TensorProto.FLOAT),
    ]
    constants = [numpy_helper.from_array(np.array([-1]), "flat"), numpy_helper.from_array(np.float32([above]), "above")]
    graph = helper.make_graph(nodes, "rule", *ends, constants)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


def rule_bundle(folder, version, feature="sent_bytes", above=NEVER):
    """A bundle that calls a connection malicious if one feature is above a value."""
    folder.mkdir(parents=True)
    models = {}
    for name, content in {"classifier": _graph(above), "autoencoder": _graph(NEVER)}.items():
        (folder / f"{name}.onnx").write_bytes(content)
        models[name] = Model(f"{name}.onnx", hashlib.sha256(content).hexdigest(), [feature])
    usual = dict.fromkeys([*NAMES, feature], 0.0)
    manifest = Manifest(version=version, thresholds=Thresholds(0.5, 1, 4), usual=usual, **models)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return folder


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        manner, part = self.server.fault
        with suppress(ConnectionError):
            if manner is None or part not in self.path:
                return super().do_GET()
            if manner == "error":
                return self.send_error(503)
            self.server.entered.set()
            if manner != "silent":
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + (b"Content-Length: 99\r\n" * (manner == "torn")) + b"\r\n")
            while manner != "torn" and self.server.fault[0]:
                self.wfile.write({"endless": b"x" * 65536, "drip": b"x", "silent": b""}[manner])
                time.sleep(0.02)
        return None

    def log_message(self, *_):
        pass


class Fleet:
    """A trainer's repository, served on loopback."""

    def __init__(self, folder):
        self.folder = folder
        self.repository = Repository(folder / "work", folder / "public")
        self.trust = self.repository.first_root
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=self.repository.folder))
        self.server.entered = threading.Event()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.misbehave(None)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.misbehave(None)
        self.server.shutdown()
        self.server.server_close()

    def misbehave(self, manner, part=".onnx"):
        """For paths that hold `part`: answer `endless`, `drip`, `silent`, `torn` or `error`."""
        self.server.fault = manner, part

    def release(self, version, channel="stable", **rule):
        self.repository.renew()
        return self.repository.publish(rule_bundle(self.folder / "made" / version, version, **rule), channel)

    def published(self, entry, name):
        (file,) = (self.repository.folder / "targets" / entry.target(name)).parent.glob(f"*.{name}")
        return file
