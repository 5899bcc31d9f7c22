"""A real Prometheus scrapes a real sensor on loopback, set up as docs/monitoring.md tells a fleet to."""

import json
import re
import shutil
import socket
import subprocess
import urllib.parse
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.conn_lines import HEADER
from tests.support.daemon import LOOPBACK, Daemon, until
from tests.support.outbreak import DEVICE, calm, scan

ROOT = Path(__file__).parents[2]
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
TLS = '[tls]\ncertificate = "tls/localhost.crt"\nkey = "tls/localhost.key"\nclient_ca = "tls/ca.crt"\n'


def make_certificates(tool, folder):
    guide = (ROOT / "docs/monitoring.md").read_text()
    commands = re.search(r"```sh\n(new\(\).*?)```", guide, re.DOTALL)[1].replace("gw-clinic.example.net", "localhost")
    folder.mkdir()
    tool("bash", "-ec", f'cd "$0"\n{commands}', folder)


def write_fleet(folder, target):
    """The shipped example, quicker, and with only the job that finds this test's sensor."""
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    del config["alerting"]
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["scrape_configs"] = [job for job in config["scrape_configs"] if job["job_name"] == "chameleon-fleet"]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "gateways").mkdir()
    (folder / "gateways/home.yml").write_text(yaml.safe_dump([{"targets": [target]}]))


class Prometheus:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"

    def ask(self, path, **query):
        with LOOPBACK.open(f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(query)}", timeout=30) as reply:
            return json.load(reply)["data"]

    def query(self, expression):
        return self.ask("query", query=expression)["result"]

    def firing(self):
        return [alert for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing"]


@pytest.fixture(scope="module")
def attacked(program, tool, tmp_path_factory):
    """Prometheus, once it has seen a quiet device and then the alert for a scan that was appended to the log."""
    command, folder = [program("prometheus")], tmp_path_factory.mktemp("fleet")
    shutil.copytree(ROOT / "deploy/prometheus", folder, dirs_exist_ok=True)
    make_certificates(tool, folder / "tls")
    log, prometheus, output = folder / "conn.log", Prometheus(), folder / "prometheus.log"
    log.write_bytes(HEADER + calm())
    command += [
        "--config.file=prometheus.yml",
        f"--web.listen-address={prometheus.address}",
        "--storage.tsdb.path=data",
    ]
    with Daemon(folder, log) as sensor, output.open("w") as stderr:
        sensor.config.write_text(f'{TLS}[[device]]\nmatch = "{DEVICE}"\nname = "porch-cam"\n')
        write_fleet(folder, f"localhost:{urllib.parse.urlsplit(sensor.start().url).port}")
        process = subprocess.Popen(command, cwd=folder, stderr=stderr)
        try:
            until(lambda: "Server is ready" in output.read_text())
            until(lambda: prometheus.query("chameleon_connections_total == 100"), pause=0.2)
            assert prometheus.firing() == []
            with log.open("ab") as file:
                file.write(scan())
            until(lambda: prometheus.query("chameleon_connections_total == 700"), pause=0.2)
            until(prometheus.firing, pause=0.2)
            yield prometheus, sensor
        finally:
            process.kill()
            process.wait()


def test_the_alert_names_the_device_and_what_it_did(attacked):
    prometheus, sensor = attacked
    [incident] = map(json.loads, sensor.ask("incidents", "--json").splitlines())
    expected = f"{DEVICE} (porch-cam) may be compromised: scan"
    until(lambda: [alert["annotations"]["summary"] for alert in prometheus.firing()] == [expected], pause=0.2)
    assert prometheus.firing()[0]["annotations"]["description"].endswith(f"chameleon-sensor explain {incident['id']}")


def dashboard_query(prometheus, expression):
    return prometheus.query(expression.replace("$gateway", ".*").replace("$__rate_interval", "1m"))


def test_the_dashboard_has_data_for_all_but_faults_and_the_trainer(attacked):
    empty = {
        panel["title"]
        for panel in DASHBOARD["panels"]
        if not all(dashboard_query(attacked[0], target["expr"]) for target in panel["targets"])
    }
    assert empty <= {"Faults", "Training box"}


def trainer_metrics(folder):
    """What a real round on an empty feed leaves for node-exporter."""
    (folder / "feed/benign").mkdir(parents=True)
    command = ["chameleon-trainer", "adapt", "--feed=feed", "--work=work", "--repository=out", "--metrics=round.prom"]
    subprocess.run(command, cwd=folder, check=True)
    families = text_string_to_metric_families((folder / "round.prom").read_text())
    return {sample.name for family in families for sample in family.samples}


def test_every_metric_that_is_named_is_exported(attacked, tmp_path):
    prometheus, _ = attacked
    rules = [rule for group in prometheus.ask("rules")["groups"] for rule in group["rules"]]
    named = set(re.findall(r"(?:chameleon|process)_\w+", " ".join(QUERIES + [rule["query"] for rule in rules])))
    exported = {*prometheus.ask("label/__name__/values"), *trainer_metrics(tmp_path)}
    assert len(named) > 20
    assert named - exported == set()
    assert {rule["lastError"] for rule in rules if "lastError" in rule} == set()
