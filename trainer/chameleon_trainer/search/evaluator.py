"""Where points are evaluated: on local cores or a Dask cluster, with the same outcomes either way."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import joblib
from threadpoolctl import threadpool_limits

from chameleon_sensor.errors import UserError
from chameleon_trainer.search.journal import Journal
from chameleon_trainer.search.optimiser import Optimiser, Outcome, Trial
from chameleon_trainer.search.space import Point, key_of

# An objective depends on nothing but its own fields and the point, and uses one thread.
Objective = Callable[[Point], Outcome]
Finished = Iterator[tuple[str, Outcome]]

CONNECT_SECONDS = 10
WORKER_SECONDS = 120
LIBRARIES = ["chameleon-ids", "numpy", "scikit-learn", "xgboost", "imbalanced-learn", "pymoo", "keras"]


@cache
def versions() -> dict[str, str]:
    """The libraries on which results depend."""
    import xgboost  # its distribution has two names

    return {name: xgboost.__version__ if name == "xgboost" else version(name) for name in LIBRARIES}


class Evaluator:
    """A context in which searches run. `jobs` defaults to the number of cores."""

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        journal: Path | None = None,
        progress: Callable[[], object] = lambda: None,
    ) -> None:
        self.jobs = jobs or joblib.cpu_count()
        self.scheduler = scheduler
        self.journal = Journal(journal)
        self.progress = progress
        self._client: Any = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self.scheduler:
            self._client = self._stack.enter_context(_connect(self.scheduler))
        self._stack.enter_context(threadpool_limits(1))
        self._threads = ThreadPoolExecutor(self.jobs)
        self._stack.callback(self._threads.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def search(self, optimiser: Optimiser, objective: Objective) -> Trial:
        # Other data, settings or libraries give other keys, so a stale journal is never believed.
        name = joblib.hash((objective, versions()))
        compute = self._on_cluster(objective, name) if self._client else partial(self._locally, objective)

        def evaluate(points: list[Point]) -> list[Outcome]:
            keys = [f"{name} {key_of(point)}" for point in points]
            new = {key: point for key, point in zip(keys, points, strict=True) if key not in self.journal.outcomes}
            for key, outcome in compute(new):
                self.journal.add(key, outcome)
                self.progress()
            return [self.journal.outcomes[key] for key in keys]

        return optimiser.run(evaluate)

    def map(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        """Other work on the local cores, such as a verdict's folds."""
        return list(self._threads.map(function, items))

    def _locally(self, objective: Objective, points: dict[str, Point]) -> Finished:
        # Threads share one copy of the data, and the learners release the interpreter's lock.
        futures = {self._threads.submit(objective, point): key for key, point in points.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()

    def _on_cluster(self, objective: Objective, name: str) -> Callable[[dict[str, Point]], Finished]:
        import distributed

        # As a task, unlike scattered data, the objective can be made again when its workers die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = self._client.submit(partial(_same, objective), key=f"objective-{name}")

        def compute(points: dict[str, Point]) -> Finished:
            futures = {
                self._client.submit(partial(_evaluate, point), held, pure=False): key for key, point in points.items()
            }
            try:
                for future in distributed.as_completed(futures, loop=self._client.loop):  # type: ignore[no-untyped-call]
                    yield futures[future], future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise UserError(
                    f"the cluster at {self.scheduler} failed ({error!r:.200}); run again to resume"
                ) from error

        return compute


def _connect(scheduler: str) -> Any:
    import distributed

    client: Any = distributed.Client
    try:
        client = client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {scheduler!r}; give its address as tcp://HOST:PORT") from error
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        client.close()
        raise UserError(
            f"the scheduler at {scheduler} has no workers; start one with `dask worker {scheduler}`"
        ) from error
    return client


def _same(objective: Objective) -> Objective:
    return objective


def _evaluate(point: Point, objective: Objective) -> Outcome:
    threadpool_limits(1)
    return objective(point)
