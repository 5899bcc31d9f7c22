"""The real installer, pip and sensor under a scratch root. systemd and the account tools are stand-ins."""

import os
import site
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = sys._base_executable

# "Starting" runs the installed command once; `running` then holds the release that it came from.
STAND_IN = r"""#!/bin/bash
root=$CHAMELEON_INSTALL_ROOT
case "$(basename "$0") $1" in
    "systemctl restart" | "systemctl start")
        rm -f "$root/running"; mkdir -p "$root/var/lib/chameleon"
        "$root/usr/local/bin/chameleon-sensor" >"$root/output" && mv "$root/output" "$root/running" ;;
    "systemctl stop" | "systemctl disable") rm -f "$root/running" ;;
    "systemctl is-active") test -e "$root/running" ;;
    "getent passwd") test -e "$root/user" ;;
    "getent group") false ;;
    useradd*) touch "$root/user" ;;
    userdel*) rm "$root/user" ;;
    id*) command -p id -nG ;;
    "dpkg --print-architecture") echo arm64 ;;
    dpkg-query*) echo installed ;;
esac
"""
TOOLS = "systemctl journalctl getent groupadd useradd userdel usermod id chgrp dpkg dpkg-query sync"
RUINS_STATE = "open(os.environ['CHAMELEON_INSTALL_ROOT'] + '/var/lib/chameleon/state', 'w').write('newer'); return 1"


def wheels(folder, version, main=None, requires="Provides-Extra: notify"):
    """A tiny wheel whose command prints its version, and which borrows the real packages from this environment."""
    folder = folder / f"wheels {version}"
    folder.mkdir()
    info = f"chameleon_ids-{version}.dist-info"
    files = {
        "release.py": f"import os\ndef main(): {main or f'print({version})'}",
        "borrow.pth": f"import site; site.addsitedir({site.getsitepackages()[0]!r})",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: chameleon-ids\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        f"{info}/entry_points.txt": "[console_scripts]\nchameleon-sensor = release:main",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"chameleon_ids-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return f"--wheels={folder}"


@pytest.fixture
def install(tmp_path):
    if subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True).returncode:
        pytest.skip(f"needs pip for {PYTHON}")
    (tmp_path / "run/systemd/system").mkdir(parents=True)
    (tmp_path / "tools").mkdir()
    for name in TOOLS.split():
        (tmp_path / "tools" / name).write_text(STAND_IN)
        (tmp_path / "tools" / name).chmod(0o755)
    environment = os.environ | {
        "PATH": f"{tmp_path}/tools:{os.environ['PATH']}",
        "CHAMELEON_INSTALL_ROOT": str(tmp_path),
        "CHAMELEON_PYTHON": PYTHON,
        "CHAMELEON_SETTLE_SECONDS": "0",
    }

    def run(*arguments, status=0, **variables):
        command = [ROOT / "deploy/install.sh", *arguments]
        result = subprocess.run(
            command, env=environment | variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return (result.stderr if status else result.stdout).splitlines()[-1]

    return run


def test_a_gateways_whole_life(install, tmp_path):
    config, state = tmp_path / "etc/chameleon/chameleon.toml", tmp_path / "var/lib/chameleon/state"
    running, one, two = tmp_path / "running", wheels(tmp_path, 1), wheels(tmp_path, 2)

    assert install(one, "--network", "2001:db8::/64", "--log", "/logs/conn.log").startswith("changed")
    assert tomllib.loads(config.read_text()) == {"log": "/logs/conn.log", "local_networks": ["2001:db8::/64"]}
    assert running.read_text() == "1\n"
    assert install(one, "--network", "2001:db8::/64").startswith("unchanged")

    settings = "keep_days = 40\n" + config.read_text()
    config.write_text(settings)
    state.write_text("history")

    def assert_intact(version):
        assert (running.read_text(), config.read_text(), state.read_text()) == (f"{version}\n", settings, "history")

    assert install(two).startswith("changed")
    assert_intact(2)
    assert "went back" in install(wheels(tmp_path, 3, RUINS_STATE), "--log", "/other/conn.log", status=1)
    assert_intact(2)
    assert "untouched" in install(wheels(tmp_path, 4, requires="Requires-Dist: not-in-the-folder"), status=1)
    assert "refused" in install(two, "--network", "lan", status=1)
    assert_intact(2)
    assert len(list((tmp_path / "opt/chameleon/releases").iterdir())) == 1

    restoring = tmp_path / "opt/chameleon/restoring/state"  # as a power cut leaves it, while going back
    restoring.mkdir(parents=True)
    state.rename(restoring / state.name)
    assert install(two).startswith("changed")
    assert_intact(2)

    assert install("--remove").startswith("changed")
    assert install("--remove").startswith("unchanged")
    assert [path.exists() for path in (running, tmp_path / "opt/chameleon", config, state)] == [0, 0, 1, 1]
    install("--remove", "--purge")
    assert not any(path.exists() for path in (config, state, tmp_path / "user"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--purge"], "goes with --remove"),
        (["--log"], "needs a value"),
        (["--wheels", "/no/such"], "exactly one chameleon_ids"),
        (["remove"], "unknown argument remove"),
    ],
)
def test_wrong_arguments_change_nothing(install, tmp_path, arguments, message):
    assert message in install(*arguments, status=1)
    assert not (tmp_path / "opt").exists()


def test_a_python_that_the_service_cannot_use_is_refused(install, tmp_path):
    private = tmp_path / "home/pi/python"
    private.mkdir(parents=True)
    (private / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    wheel = wheels(tmp_path, 1)
    assert "needs Python 3.14" in install(wheel, status=1, CHAMELEON_PYTHON=str(tmp_path / "missing"))
    assert "outside the home folders" in install(wheel, status=1, PYTHONHOME=str(private))
    assert not (tmp_path / "opt").exists()
