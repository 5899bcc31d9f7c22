"""Checks that every dependency of the sensor has a wheel for 64-bit Raspberry Pi OS.

Asks the package index, and installs nothing. Exits 1 with pip's words if a wheel is missing.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

# Each supported Debian release: its Python, and the minor version of its glibc.
SYSTEMS = {"bookworm": ("3.11", 36), "trixie": ("3.13", 41)}
OLDEST_GLIBC = 17


def sensor_requirements() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    return [*project["dependencies"], *project["optional-dependencies"]["notify"]]


def resolve(requirements: list[str], python: str, glibc: int) -> subprocess.CompletedProcess[str]:
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(OLDEST_GLIBC, glibc + 1))]
    with tempfile.TemporaryDirectory() as unused:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--target", unused]
        command += ["--only-binary=:all:", f"--python-version={python}", "--disable-pip-version-check"]
        command += [f"--platform={tag}_aarch64" for tag in tags]
        return subprocess.run([*command, *requirements], capture_output=True, text=True)


def main() -> int:
    failed = False
    for name, (python, glibc) in SYSTEMS.items():
        result = resolve(sensor_requirements(), python, glibc)
        failed |= result.returncode != 0
        outcome = result.stderr if result.returncode else result.stdout.splitlines()[-1]
        print(f"{name}, aarch64, Python {python}: {outcome.strip()}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
