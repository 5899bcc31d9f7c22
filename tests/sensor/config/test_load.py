import json
import re
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from chameleon_sensor.cli.main import main
from chameleon_sensor.config.load import load_config
from chameleon_sensor.config.settings import Config
from chameleon_sensor.errors import UserError
from chameleon_sensor.records.rule import Policy, Scope

EXAMPLE = Path(__file__).parents[3] / "deploy/chameleon.toml"
EVERY_KEY = re.sub(r"(?m)^#(?=\S)", "", EXAMPLE.read_text())


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "chameleon.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_the_example_changes_nothing_until_it_is_edited():
    assert load_config(EXAMPLE) == load_config(None) == Config()
    assert Config().policy() == Policy()


def test_the_example_shows_every_key(file, tmp_path):
    assert set(tomllib.loads(EVERY_KEY)) == set(Config.__struct_fields__)
    config = load_config(file(EVERY_KEY))
    assert config.tls.key == str(tmp_path / "sensor.key")
    assert config.policy().scopes == (
        Scope(match="192.168.20.0/24", sensitivity=0.5, action="list"),
        Scope(match="02:42:ac:11:00:02", sensitivity=2, action="alert", name="Porch camera"),
    )
    assert config.policy().rules[0].port == 22


def test_a_file_saved_on_windows_reads_the_same(file):
    clean = load_config(file(EVERY_KEY))
    assert load_config(file(EVERY_KEY.replace("\n", "\r\n").encode("utf-8-sig"))) == clean


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2030-06-30", "2030-07-01T00:00:00"),
        ('"2030-06-30"', "2030-07-01T00:00:00"),
        ("2030-06-30 12:00:00", "2030-06-30T12:00:00"),
        ("2030-06-30T12:00:00+02:00", "2030-06-30T10:00:00Z"),
    ],
)
def test_expiry(file, typed, meant):
    (rule,) = load_config(file(f"[[allow]]\nport = 1\nexpires = {typed}")).allow
    assert rule.expires == pytest.approx(datetime.fromisoformat(meant).timestamp(), abs=0.01)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("sensitivty = 2", "unknown key 'sensitivty'; did you mean 'sensitivity'?"),
        ("[notfy]", "unknown key 'notfy'; did you mean 'notify'?"),
        ("[tls]\ncert = 'a'", "tls: unknown key 'cert'; did you mean 'certificate'?"),
        ("action = 'ignor'", "action cannot be 'ignor'; did you mean 'ignore'?"),
        ("action = [1]", "choose from alert, ignore, list"),
        ("sensitivity = 0", "the least is 0.1"),
        ("sensitivity = nan", "sensitivity cannot be nan"),
        ("sensitivity = '2'", "must be a number without quotes"),
        ("keep_days = 7", "the least is 30"),
        ("keep_days = 99999999999999999999999", "the most is"),
        ("log = ''", "log is empty"),
        ("listen = 9000", "listen must be text in quotes"),
        ("listen = 'here'", "listen: 'here' is no address to listen on"),
        ("local_networks = '10.0.0.0/8'", "local_networks must be a list"),
        ("local_networks = ['10.0.0.0/8', '10.0.0/33']", "local_networks 2: '10.0.0/33' is no address"),
        ("[notify]\nlog = 'x'", "'log' does not belong here; move it above the first [table]"),
        ("[device]\nmatch = '10.0.0.1'", "write [[device]] above each"),
        ("[[tls]]", "tls must be a table"),
        ("[[device]]\nname = 'x'", "device 1 names no address"),
        ("[[device]]\nmatch = '10.0.0.1/24'", "is a network"),
        ("[[device]]\nmatch = '::1'\n[[device]]\nmatch = '0::1'", "::1 has two tables"),
        ("[[allow]]\nport = 1\n[[allow]]\nport = [1, 2]", "allow 2: port must be one whole number"),
        ("[[allow]]\nport = 1\nexpires = '1/2/2030'", "allow 1: expires cannot be '1/2/2030'"),
        ("[[allow]]\ncomment = 'x'", "allow 1: this rule would allow everything"),
        ("[tls]\nclient_ca = 'ca.crt'", "certificate is missing"),
        ("[update]\nurl = 'https://example.com'", "trust is missing"),
        ("[update]\nurl = 'example.com'", "must start with https://"),
        ("\nlog = /var/log", "line 2"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * (5 << 20), "over 4 MB", id="large"),
        ("log = 'x'".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_fault_is_named_in_one_line(file, content, complaint):
    path = file(content)
    with pytest.raises(UserError) as caught:
        load_config(path)
    assert re.fullmatch(f"{re.escape(str(path))}: .*{re.escape(complaint)}.*", str(caught.value))


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [
        ("sensitivity = 2", 0, "is valid"),
        ("lisen = 'x'", 2, "did you mean 'listen'?"),
        ("[tls]\ncertificate = 'gone.crt'", 2, "gone.crt (No such file or directory)"),
        ("[update]\nurl = 'https://example.com'\ntrust = 'gone.json'", 2, "gone.json"),
        ("[notify]\nurls = ['ntfy://ntfy.example/topic', 'nfty://secret']", 2, "does not understand URL 2"),
    ],
)
def test_config_check(file, content, status, said):
    result = CliRunner().invoke(main, ["config", "check", "--config", str(file(content))])
    assert (result.exit_code, said in result.output, "secret" in result.output) == (status, True, False)


def test_config_show_leaves_out_passwords(file):
    path = file(
        "[notify]\nurls = ['mailto://me:secret@a.example', 'secret']\n[update]\nurl='https://me:secret@b/'\ntrust='r'"
    )
    shown = CliRunner().invoke(main, ["config", "show", "--json", str(path)]).output
    assert "secret" not in shown
    assert json.loads(shown)["notify"] == {"urls": ["mailto://...", "..."], "severity": "medium", "per_hour": 6}
