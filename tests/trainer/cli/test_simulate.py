import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from chameleon_sensor.read.block import Label
from chameleon_sensor.read.logs import read_all
from chameleon_sensor.read.report import Report
from chameleon_trainer.cli.main import main
from chameleon_trainer.simulate.site import site


def simulate(*arguments):
    return CliRunner().invoke(main, ["simulate", *map(str, arguments)])


@pytest.fixture
def camera(tmp_path):
    path = tmp_path / "camera.log"
    assert simulate("device", "camera", "--days", 0.2, "--fresh", "--out", path).exit_code == 0
    return path


def test_a_site_reads_back_exactly_and_says_that_it_is_simulated(tmp_path):
    path, report = tmp_path / "home.log", Report()
    result = simulate("site", "--devices", 4, "--days", 0.3, "--infect", "worm-bot", "--seed", 7, "--out", path)
    lan = site(7, 4, 0.3, infected=["worm-bot"], identities=True)
    assert np.array_equal(read_all([path], report).rows, lan.rows())
    assert report.rejected == 0
    assert f"worm-bot on {lan.devices[0].address}" in result.stderr
    assert "\n#simulated\ta site" in path.read_text()


def test_zat_reads_the_log(camera):
    from zat.log_to_dataframe import LogToDataFrame

    assert len(LogToDataFrame().create_dataframe(str(camera))) == len(read_all([camera]).rows)


def test_an_attack_keeps_the_given_rows(camera, tmp_path):
    assert simulate("attack", camera, "--family", "port-scan", "--out", tmp_path / "out.log.gz").exit_code == 0
    rows = read_all([tmp_path / "out.log.gz"]).rows
    assert np.array_equal(rows[rows["label"] == Label.BENIGN], read_all([camera]).rows)
    assert (rows["label"] == Label.MALICIOUS).sum() >= 20


def test_an_upset_goes_to_stdout(camera):
    result = simulate("upset", camera, "--name", "factory-reset", "--out", "-")
    assert "#simulated\tfactory-reset" in result.stdout and "Malicious" not in result.stdout
    assert result.stdout != camera.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("device toaster --out {new}", "no kind of device 'toaster'"),
        ("device --days nan --out {new}", "not a number"),
        ("device --out {log}", "--force"),
        ("device --out {new}/deeper.log", "is not a folder"),
        ("site --infect flu --out {new}", "no family of attack 'flu'"),
        ("site --devices 1 --infect flood --infect spam --out {new}", "2 infections need as many devices"),
        ("attack {log} --device kitchen --out {new}", "is no IP address"),
        ("attack {log} --device 203.0.113.9 --out {new}", "no connection of 203.0.113.9"),
        ("attack {new} --out {new}", "new.log"),
        ("upset {log} --name quake --out {new}", "no upset 'quake'"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(camera, arguments, message):
    before = camera.read_bytes()
    result = simulate(*(word.format(log=camera, new=camera.with_name("new.log")) for word in arguments.split()))
    assert result.exit_code == 2 and message in result.stderr
    assert list(camera.parent.iterdir()) == [camera] and camera.read_bytes() == before


def test_it_loads_no_training_library(tmp_path):
    program = (
        "import sys; from chameleon_trainer.cli.main import main; main(sys.argv[1:], standalone_mode=False);"
        "print(*{'tensorflow', 'pandas', 'xgboost', 'onnxruntime'} & set(sys.modules))"
    )
    arguments = ["simulate", "site", "--devices", "1", "--out", tmp_path / "one.log"]
    assert subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).strip() == ""
