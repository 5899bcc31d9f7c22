import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def program():
    """The path of a Debian program; the test is skipped without it."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


@pytest.fixture(scope="session")
def tool(program):
    """Runs such a program in the repository's root, expects it to succeed, and gives all that it printed."""

    def run(name, *arguments):
        command = [program(name), *map(str, arguments)]
        result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run
