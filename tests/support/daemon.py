"""`chameleon-sensor run` as a real process, seen as its users see it."""

import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

SENSOR = str(Path(sys.executable).with_name("chameleon-sensor"))
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, seconds=60, pause=0.05):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return found


class Daemon:
    """It can be started and stopped many times; as a context manager it makes sure that no process is left."""

    def __init__(self, folder, log, *options):
        self.state, self.log, self.config = folder / "state", log, folder / "chameleon.toml"
        self.config.touch()
        self.command = [SENSOR, "run", "--log", log, "--state", self.state, "--config", self.config]
        self.command += ["--listen", "127.0.0.1:0", *options]
        self._output = folder / "stderr"
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop(signal.SIGKILL)

    @property
    def output(self):
        return self._output.read_text()

    def launch(self, **popen):
        with self._output.open("w") as output:
            self.process = subprocess.Popen(self.command, stderr=output, **popen)

    def start(self, **popen):
        self.launch(**popen)
        self.url = self.wait_for(lambda: re.search(r"Serving (\S+)/ ", self.output))[1]
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def wait_for(self, condition, seconds=60, pause=0.05):
        def alive_and_true():
            assert self.process.poll() is None, self.output
            return condition()

        return until(alive_and_true, seconds, pause)

    def get(self, path, **headers):
        with LOOPBACK.open(urllib.request.Request(self.url + path, headers=headers), timeout=30) as response:
            return response.read().decode()

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics"))
        return [sample for family in families for sample in family.samples if sample.name == f"chameleon_{name}"]

    def metric(self, name, /, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def ask(self, *arguments):
        """Run another command on the same state."""
        command = [SENSOR, *arguments, "--state", self.state]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
