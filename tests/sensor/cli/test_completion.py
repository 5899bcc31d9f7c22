import os
import subprocess
import sys

import click
import pytest

from chameleon_sensor.cli.main import main
from tests.support.records import HOSTILE, fill_state, make_device, make_incident

SCRIPT = """
eval "$(chameleon-sensor completion bash)"
COMP_WORDS=(chameleon-sensor "$@"); COMP_CWORD=$#
_chameleon_sensor_completion chameleon-sensor
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["dis"], ["dismiss"]),
        (["explain", "9"], ["9e3779b9"]),
        (["allow", "re"], ["remove"]),
        (["devices", "name", ""], ["192.168.1.23"]),
        (["incidents", "--kind", "br"], ["brute-force"]),
    ],
)
def test_bash_completes(tmp_path, words, expected):
    fill_state(tmp_path, [make_incident(0), make_incident(1)], [make_device(name=HOSTILE)])
    environment = os.environ | {"CHAMELEON_STATE": str(tmp_path)}
    done = subprocess.run(["bash", "-c", SCRIPT, "-", *words], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == expected


def test_every_command_has_an_example():
    context = click.Context(main)
    for name in main.list_commands(context):
        command = main.get_command(context, name)
        for leaf in getattr(command, "commands", {name: command}).values():
            assert f"chameleon-sensor {name}" in leaf.get_help(context)


@pytest.mark.parametrize("words", ["--help", "status", "incidents", "devices", "explain 9e", "dismiss 9e", "allow"])
def test_commands_on_state_load_nothing_heavy(tmp_path, words):
    fill_state(tmp_path, [make_incident()], [make_device()])
    script = "from chameleon_sensor.cli.main import main; import sys; main(standalone_mode=False); print(*sys.modules)"
    environment = os.environ | {"CHAMELEON_STATE": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", script, *words.split()], env=environment, text=True)
    assert not {"numpy", "onnxruntime", "jinja2", "zmq"} & {*loaded.splitlines()[-1].split()}
