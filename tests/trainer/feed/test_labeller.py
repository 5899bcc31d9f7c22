import gzip
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from chameleon_sensor.read.block import Label, State
from chameleon_trainer.cli.main import main
from chameleon_trainer.feed import labeller
from chameleon_trainer.feed.ensemble import score
from chameleon_trainer.feed.labeller import Labeller
from chameleon_trainer.feed.sites import count_labels, label_sites
from tests.support.feed import calls, merged

INTEL = "#separator \\x09\n#fields\tts\tuid\tid.orig_p\tseen.indicator\n#types\ttime\tstring\tport\tstring\n"


class Alarmist:
    """In the ensemble's place: it is sure of everything, and keeps what it was taught."""

    def __init__(self, features, labels, seed):
        Alarmist.taught = features, labels

    def sure(self, features):
        return np.ones(len(features), bool)


@pytest.fixture
def label(feed, monkeypatch):
    monkeypatch.setattr(labeller, "Ensemble", Alarmist)
    monkeypatch.setattr(labeller, "simulated_scenes", lambda *_: [])

    def label():
        feed.take()
        return {site.stream.site: site for site in label_sites(feed.dataset, Labeller(0, 0.1, print))}

    return label


def hits(rows):
    return (INTEL + "".join(f"{row['ts']}\t{row['uid'].decode()}\t{row['orig_p']}\tx#y\n" for row in rows)).encode()


def test_labels_rank_column_folder_intel_ensemble(feed, label):
    for folder, port in {"benign": 443, "unlabelled": 80}.items():
        rows = calls(6, port=port)
        rows["label"][:2] = Label.MALICIOUS, Label.BENIGN
        feed.put(f"{folder}/site/conn.log", rows)
        feed.put(f"{folder}/site/intel.log", hits(rows[1:4]))
    label()
    stored = [
        pd.read_parquet(feed.dataset_folder / f"labels/{content}.parquet") for content in feed.catalogue.captures()
    ]
    benign, unlabelled = ([f"{row.label} by {row.source}" for row in frame.itertuples()] for frame in stored)
    explicit = ["malicious by column", "benign by column"]
    assert benign == explicit + ["benign by folder"] * 4
    assert unlabelled == explicit + ["malicious by intel"] * 2 + ["malicious by ensemble"] * 2
    assert (len(Alarmist.taught[1]), Alarmist.taught[1].sum()) == (10, 4)


@pytest.mark.parametrize("form", ["gzip", "json"])
def test_an_intel_log_in_any_form_counts_whenever_it_comes(feed, label, form):
    rows = calls(6)
    feed.put("unlabelled/conn.log", rows)
    feed.put("benign/other.log", calls(6, port=80))
    feed.take()
    hit = {"ts": "2027-01-15T08:00:00Z", "uid": rows["uid"][0].decode(), "id.orig_p": 40000, "seen.indicator": "x"}
    content = {"gzip": gzip.compress(hits(rows[:1]) + b"1\t-\t-\tx\n"), "json": json.dumps(hit).encode() + b"\n"}
    feed.put("unlabelled/hits", content[form])
    assert label()["unlabelled/conn.log"].labels.counts() == {"malicious by intel": 1, "malicious by ensemble": 5}


@pytest.mark.parametrize(
    ("attack", "found"),
    [
        ({"port": 6667}, True),
        ({"port": 6667, "start": 7200}, True),
        ({"size": 90_000}, True),
        ({"start": 7200, "every": 3}, True),
        ({"start": 7200, "size": 1000}, False),  # a server that moved
    ],
)
def test_in_malicious_only_what_is_unlike_benign_data_is_a_positive(feed, label, monkeypatch, attack, found):
    monkeypatch.setattr(Alarmist, "sure", lambda _, features: np.zeros(len(features), bool))
    feed.put("benign/a.log", calls(200, device="192.168.1.2"))
    inbound = calls(20, device="198.51.100.1", peer="192.168.1.9", port=2323)
    feed.put("malicious/a.log", merged(calls(200), calls(50, peer="203.0.113.66", **attack), inbound))
    site = label()["malicious/a.log"]
    assert np.array_equal(site.labels.label == Label.MALICIOUS, (site.stream.rows["resp_lo"] & 255 == 66) & found)
    assert Label.BENIGN not in site.labels.label


@pytest.mark.parametrize(("ports", "positives"), [([6667] * 6, 600), (range(7001, 7007), 0)])
def test_a_site_of_unknown_devices_is_not_taken_for_an_outbreak(feed, label, monkeypatch, ports, positives):
    monkeypatch.setattr(Alarmist, "sure", lambda _, features: np.zeros(len(features), bool))
    feed.put("benign/a.log", calls(200))
    feed.put(
        "malicious/a.log", merged(*(calls(100, device=f"10.0.0.{n + 2}", port=port) for n, port in enumerate(ports)))
    )
    assert (label()["malicious/a.log"].labels.label == Label.MALICIOUS).sum() == positives


def test_nothing_held_out_reaches_training_or_gets_the_ensembles_label(feed, label):
    for hour in range(2):
        feed.put(f"benign/home/{hour}.log", calls(60, 3600 * hour))
        feed.put(f"unlabelled/home/{hour}.log", calls(60, 3600 * hour, port=80))
        feed.put(f"malicious/home/{hour}.log", calls(60, 3600 * hour, port=23 + hour))
    sites = label()
    assert count_labels(list(sites.values())) == {
        "benign by folder": 120,
        "malicious by folder": 120,
        "malicious by ensemble": 60,
        "unlabelled": 60,
    }
    taught = [capture for site in sites.values() for capture in site.for_training("x")]
    assert [len(capture.rows) for capture in taught] == [60] * 3
    assert max(capture.rows["ts"].max() for capture in taught) < calls(1, 3600)["ts"]
    assert len(Alarmist.taught[1]) == 120
    assert {item.family for item in feed.catalogue.items.values()} == {"", "tcp/80", "tcp/23", "tcp/24"}


def test_scores_are_in_per_cent_and_absent_where_undefined():
    said, truth = np.array([1, 1, 0, 0, 0, 0], bool), np.array([1, 0, 1, 1, 1, 0], bool)
    found = score("m", said, truth)
    assert (found.precision, found.recall, found.f1, found.false_positives) == (50, 25, 33.33, 50)
    assert score("m", said, np.zeros(6, bool)).f1 is None


def run(*words, code=0):
    result = CliRunner().invoke(main, ["label", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_the_command_labels_a_scan_and_scores_all_six_models(feed, tmp_path, monkeypatch):
    monkeypatch.setattr(labeller, "SIMULATION", 0.04)
    scan = calls(300, 7200, every=0.25, port=23, size=0)
    scan["resp_lo"] += np.arange(300, dtype=np.uint64) * 70001
    scan["state"], scan["history"], scan["resp_pkts"], scan["resp_ip_bytes"] = State.S0, b"S", 0, 0
    scan["orig_pkts"], scan["orig_ip_bytes"], scan["duration"], scan["uid"][0] = 1, 40, 0, b"=1+1"
    log = feed.put("conn.log", merged(calls(200), scan))
    (scores,) = json.loads(run(log, "--out", tmp_path / "labels.csv", "--json").stdout).values()
    assert len(scores) == 8 and min(each["f1"] for each in scores) > 30 and scores[6]["f1"] > 70
    frame = pd.read_csv(tmp_path / "labels.csv")
    share = (frame["label"] == "malicious").groupby(frame["id.resp_p"]).mean()
    assert share[23] > 0.8 and share[443] == 0
    assert (frame["probability"] > 0.9).equals(frame["label"] == "malicious")
    assert "'=1+1" in frame["uid"].tolist()


def test_the_command_learns_from_a_table(tmp_path):
    sizes = np.random.default_rng(0).uniform(0, 100, 400)
    pd.DataFrame({"size": sizes, "label": (sizes > 50).astype(int)}).to_csv(tmp_path / "known.csv", index=False)
    (tmp_path / "new.csv").write_text("note,size\na,3\nb,97\n")
    result = run(tmp_path / "new.csv", "--learn", tmp_path / "known.csv", "--out", tmp_path / "labels.csv")
    assert "On left-out rows" in result.stdout
    assert pd.read_csv(tmp_path / "labels.csv")["label"].tolist() == ["benign", "malicious"]


def test_the_command_names_a_useless_file_and_spares_its_inputs(feed, tmp_path):
    notes = feed.put("notes.txt", b"hello\n")
    assert f"{notes}: it has no readable" in run(notes, "--out", tmp_path / "labels.csv", code=2).stderr
    assert "is an input" in run(notes, "--out", notes, code=2).stderr
    assert not (tmp_path / "labels.csv").exists()
