"""The commands that experiment on a table: select, autoencoder, study and reproduce."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from chameleon_trainer.cli.main import main
from chameleon_trainer.papers import reproduce
from chameleon_trainer.papers.benchmarks import FILES, NSL_COLUMNS, PAPER_2_NSL, Benchmarks
from chameleon_trainer.selection.by_nsga2 import ParetoSettings
from tests.support.flows import flows


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flows().assign(kind=flows().label).to_csv("flows.csv", index=False)
    flows(200, seed=1).to_parquet("test.parquet")


def run(command, *options):
    return CliRunner().invoke(main, [command, "flows.csv", "--negative", "normal", *options], catch_exceptions=False)


def test_select_reports_everything_and_names_a_leak(tmp_path):
    assert "'kind' gives the label away" in run("select", "--budget", "1").stderr
    result = run("select", "--drop", "kind", "--test", "test.parquet", "--seed", "4", "--json")
    report = json.loads(result.stdout)
    assert report == json.loads((tmp_path / "selection.json").read_text())
    assert (sorted(report["features"]), report["seed"], report["data"]["leaks"]) == (["bytes", "service"], 4, {})
    assert [fold["f1"] for fold in report["verdict"]["folds"]] == pytest.approx([1] * 5, abs=0.02)
    assert report["verdict"]["test"]["f1"] > 0.98
    assert report["search"]["trace"] and report["versions"]["xgboost"]
    assert not list(tmp_path.glob("*.journal"))


def test_nsga2_shows_its_front_and_both_verdicts(tmp_path):
    result = run("select", "--method", "nsga2", "--drop", "kind", "--trees", "5", "--polish")
    assert "2 (pick)" in result.stdout
    assert "Selected: bytes, service" in result.stdout
    report = json.loads((tmp_path / "selection.json").read_text())
    assert len(report["verdict"]["folds"]) == 10
    assert report["class_verdict"]["pooled"]["by_class"]["probe"]["recall"] == 1
    assert (tmp_path / "selection.png").read_bytes().startswith(b"\x89PNG")


def test_autoencoder(tmp_path):
    assert "with trees" in run("autoencoder", "--drop", "kind", "--budget", "2").stdout
    report = json.loads((tmp_path / "autoencoder.json").read_text())
    assert report["with_trees"]["test"]["f1"] > 0.95
    assert report["alone"]["test_sweep"][-1]["recall"] == 1
    assert (tmp_path / "autoencoder.png").read_bytes().startswith(b"\x89PNG")


def test_study(tmp_path):
    assert (
        "mean gain" in run("study", "--drop", "kind", "--optimiser", "sobol", "--repeats", "1", "--budget", "2").stdout
    )
    cells = json.loads((tmp_path / "study.json").read_text())["comparisons"]
    assert [cell["sample"] for cell in cells] == ["1/12", "1/6", "1/2", "all"] * 3
    assert all(c["accuracy"]["mean"] > 0.8 and c["seconds"]["mean"] > 0 for c in cells)
    assert max(cell["memory_mb"]["mean"] for cell in cells) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select", "--polish"], "--polish belongs to --method nsga2"),
        (["select", "--price", "0.1"], "--price needs --adaptive"),
        (["select", "--out", "flows.csv"], "not an input"),
        (["select", "--out", "absent/x.json"], "cannot write in absent"),
        (["select", "--test", "test.parquet"], "the test file has no column named 'kind'"),
        (["select", "--group", "label"], "each label needs several groups"),
        (["autoencoder", "--features", "size"], "no column named 'size'"),
        (["study", "--rows", "100"], "raise --rows"),
    ],
)
def test_refusals(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_reproduce_reports_a_miss_as_a_miss(tmp_path, monkeypatch):
    arguments = ["reproduce", "--data", ".", "--only", "nsl-nsga2", "--json"]
    assert "neither KDDTrain+.txt nor" in CliRunner().invoke(main, arguments).stderr
    random = np.random.default_rng(0)
    for name in ("KDDTrain+.txt", "KDDTest+.txt"):
        noise = pd.DataFrame(random.random((60, 43)), columns=NSL_COLUMNS)
        noise.assign(label=random.choice(["normal", "normal", "smurf", "nmap"], 60)).to_csv(
            name, header=False, index=False
        )
    monkeypatch.setattr(reproduce, "ParetoSettings", lambda **given: ParetoSettings(budget=8, folds=2, **given))
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert "differs from the file" in result.stderr
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["published"], row["met"]) for row in rows] == [(99.41, False), (99.3, False)]
    assert all(15 < row["measured"] < 80 and len(row["paper_features"]) == len(PAPER_2_NSL) for row in rows)


def test_the_real_benchmarks(shared):
    data = Benchmarks(shared / "data")
    assert all(map(data.is_original, FILES))
    assert data.nsl_pooled.features.shape == (148_517, 41)
    assert data.unsw.features.shape == (82_332, 42)
    assert (len(data.nsl_pooled.class_names), len(data.unsw.class_names)) == (5, 10)


def test_help_loads_nothing_heavy():
    code = "import sys, chameleon_trainer.cli.main as m; m.main(['-h'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"tensorflow", "pandas", "sklearn", "xgboost"} & set(loaded)
