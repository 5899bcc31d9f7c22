"""Checks that every dependency of the sensor has a wheel for 64-bit Raspberry Pi OS.

Asks the package index, and installs nothing. Exits 1 with pip's words if a wheel is missing.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
GLIBCS = range(17, 37)  # the minor versions that run on Debian 12, the oldest release that is supported


def sensor_requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [*project["dependencies"], *project["optional-dependencies"]["notify"]]


def resolve(requirements: list[str], python: str) -> subprocess.CompletedProcess[str]:
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBCS)]
    with tempfile.TemporaryDirectory() as unused:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--target", unused]
        command += ["--only-binary=:all:", f"--python-version={python}", "--disable-pip-version-check"]
        command += [f"--platform={tag}_aarch64" for tag in tags]
        return subprocess.run([*command, *requirements], capture_output=True, text=True)


def main() -> int:
    python = (ROOT / ".python-version").read_text().strip()
    result = resolve(sensor_requirements(), python)
    outcome = result.stderr if result.returncode else result.stdout.splitlines()[-1]
    print(f"aarch64, Python {python}: {outcome.strip()}")
    return int(result.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
