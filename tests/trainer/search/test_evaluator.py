import json
import os
import socket
import subprocess

import pytest

from chameleon_sensor.errors import UserError
from chameleon_trainer.search import evaluator as module
from chameleon_trainer.search.evaluator import Evaluator
from chameleon_trainer.selection.by_swarm import SwarmSettings, tune
from tests.support.daemon import until
from tests.support.flows import flow_table

SETTINGS = SwarmSettings(adaptive=True, resample="none", budget=16, folds=2)


def tuned(table=None, **where):
    with Evaluator(**where) as evaluator:
        return tune(table or flow_table(), SETTINGS, evaluator, seed=5), evaluator


@pytest.fixture(scope="module")
def expected():
    return tuned(jobs=1)[0]


def after(count, action):
    calls = iter(range(1, 1000))
    return lambda: next(calls) == count and action()


def interrupt():
    raise KeyboardInterrupt


def test_the_number_of_cores_changes_nothing(expected):
    assert tuned(jobs=3)[0] == expected


def test_an_interrupted_search_resumes_even_from_a_torn_line(tmp_path, expected):
    journal = tmp_path / "journal"
    with pytest.raises(KeyboardInterrupt):
        tuned(jobs=1, journal=journal, progress=after(7, interrupt))
    journal.write_bytes(journal.read_bytes()[:-9])
    evaluated = []
    assert tuned(journal=journal, progress=lambda: evaluated.append(1))[0] == expected
    assert len(evaluated) == len(expected.trace) - 6
    assert tuned(journal=journal, progress=interrupt)[0] == expected


def test_a_journal_of_other_data_is_not_believed(tmp_path):
    tuned(journal=tmp_path / "journal")
    with pytest.raises(KeyboardInterrupt):
        tuned(flow_table(seed=1), journal=tmp_path / "journal", progress=interrupt)


def test_an_unknown_journal_is_refused_and_kept(tmp_path):
    (tmp_path / "journal").write_text('{"format":"chameleon-search-journal","version":2}\n')
    with pytest.raises(UserError, match="version 1"):
        Evaluator(journal=tmp_path / "journal")


@pytest.fixture
def cluster(tmp_path):
    found = tmp_path / "scheduler.json"
    loopback = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        found,
    ]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    processes = [
        subprocess.Popen(["dask", *role, *loopback]) for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        until(lambda: found.exists() and found.read_text().endswith("}"))
        yield json.loads(found.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(cluster, expected):
    from distributed import Client

    address, workers = cluster
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        pids = client.run(os.getpid)

        def kill_a_holder_of_the_data():
            (holder, *_) = next(held for key, held in client.who_has().items() if key.startswith("objective"))
            next(worker for worker in workers if worker.pid == pids[holder]).kill()

        assert tuned(scheduler=address, progress=after(4, kill_a_holder_of_the_data))[0] == expected
        assert len(client.nthreads()) == 1


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours, pytest.raises(UserError, match="no Dask scheduler answers"):
        ours.bind(("127.0.0.1", 0))
        tuned(scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
