"""Calls the sensor's commands in this process, which is far quicker than starting one for each."""

import json

from click.testing import CliRunner

from chameleon_sensor.cli.main import main


class Owner:
    def __init__(self, state):
        self.state = state

    def __call__(self, *words, code=0):
        result = CliRunner().invoke(main, [*map(str, words), "--state", str(self.state)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *words, code=0):
        return [json.loads(line) for line in self(*words, "--json", code=code).stdout.splitlines()]

    def refused(self, *words):
        """The message of a command that must end with status 2."""
        return self(*words, code=2).stderr
