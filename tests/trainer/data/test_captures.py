import numpy as np
import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.read.block import Block, Label
from chameleon_sensor.read.write import write_log
from chameleon_trainer.data.captures import load_captures
from chameleon_trainer.data.hosts import attackers, clean_hosts
from tests.support.traffic import DEVICE, calls, joined, merged, routine, sweep

INDEX = f"name\tkind\tdevice\tgroup\nlock\tbenign\t{DEVICE}\tacme\nbot\t-\t-\tworms\n"


@pytest.fixture
def folder(tmp_path):
    write_log(tmp_path / "lock.log.gz", Block(routine()))
    inbound = calls(50000, "45.1.1.1", "192.168.1.9", label=Label.MALICIOUS)
    rows = joined(routine(label=Label.BENIGN), sweep(43200, label=Label.MALICIOUS), inbound)
    write_log(tmp_path / "bot.log", Block(rows), labels=True)
    return tmp_path


def facts(folder, index):
    (folder / "index.tsv").write_bytes(index.encode())
    return [(it.name, it.kind, it.device, it.group) for it in load_captures([folder])]


@pytest.mark.parametrize(
    "index",
    [
        INDEX,
        "\ufeff" + INDEX.replace("\n", "\r\n") + "\t\t\t\r\n",
        "# my captures\n" + INDEX.title().replace("Lock", '"lock.log.gz"').replace("Bot", " bot "),
    ],
)
def test_an_index_as_people_save_it(folder, index):
    assert facts(folder, index) == [("bot", "infected", None, "worms"), ("lock", "benign", DEVICE, "acme")]


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (INDEX.replace("\t", ","), "separated by tabs"),
        (INDEX.replace("benign", "fine"), r"index.tsv:2: kind is 'fine'"),
        (INDEX.replace(DEVICE, "lock.local"), "give one IP address"),
        (INDEX + "cam\tbenign\n", "lists 'cam'"),
        (INDEX + "\tbenign\n", "cell is empty"),
        (INDEX + "lock\tsetup\n", "listed twice"),
        (INDEX.replace("bot\t-", "bot\tbenign"), "401 rows labelled Malicious"),
        (INDEX.replace("benign", "-"), "--benign"),
    ],
)
def test_a_wrong_index_is_refused_with_the_cause(folder, index, cause):
    with pytest.raises(UserError, match=cause):
        facts(folder, index)


def test_a_folder_declared_benign_is_one_site(tmp_path):
    for hour in range(2):
        times = 3600 * hour + np.arange(40)
        write_log(tmp_path / f"conn.{hour}.log", Block(merged(calls(times), calls(times, "192.168.1.21"))))
    (capture,) = load_captures([], benign=[tmp_path])
    assert (capture.rows["label"] == Label.BENIGN).sum() == 160
    assert sorted((host.address, len(host.rows)) for host in clean_hosts(capture)) == [
        (DEVICE, 80),
        ("192.168.1.21", 80),
    ]


def test_only_a_local_originator_is_an_attacker(folder):
    (capture,) = load_captures([folder / "bot.log"])
    assert [(host.address, len(host.rows)) for host in attackers(capture)] == [(DEVICE, 400)]
