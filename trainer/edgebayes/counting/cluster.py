"""Runs the parts of a job on Dask workers."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from edgebayes_runtime import InputError

log = logging.getLogger("edgebayes")

Result = TypeVar("Result")

MOST_WORKERS = 256
_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_WORKERS = 120


@dataclass(frozen=True)
class Cluster:
    client: Any

    def results(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """In order. Only a few tasks are under way at once, so that results do not pile up. Dask
        runs again what a lost worker had, and each result is taken once."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        waiting: deque[Any] = deque()
        try:
            for task in tasks:
                waiting.append(self.client.submit(task, pure=False))
                while len(waiting) > 2 * sum(self.client.nthreads().values()) + 1:
                    yield self._result(waiting.popleft())
            while waiting:
                yield self._result(waiting.popleft())
        except (CancelledError, CommClosedError):
            raise InputError("the connection to the Dask scheduler was lost") from None
        except KilledWorker:
            raise InputError("one part killed several workers; give them more memory") from None
        finally:
            for future in waiting:
                future.release()

    def _result(self, future: Any) -> Any:
        import asyncio  # whose TimeoutError is its own before Python 3.11

        while True:
            try:
                self.client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
            except asyncio.TimeoutError:
                raise InputError(
                    f"the cluster had no worker for {_SECONDS_FOR_WORKERS} s"
                ) from None
            try:
                return future.result(timeout=_SECONDS_TO_CONNECT)
            except asyncio.TimeoutError:
                if future.status == "error":
                    raise
            except (OSError, ImportError) as error:
                raise InputError(
                    f"a worker failed: {error}; each needs this edgebayes, and the data at its path"
                ) from error


@contextmanager
def cluster_of(workers: int | None, scheduler: Any) -> Iterator[Cluster | None]:
    """`workers` processes on this machine's loopback, or a cluster that is running: by its
    scheduler's address, or as a distributed.Client. None if neither is given."""
    if workers is None and scheduler is None:
        yield None
        return
    if workers is not None and scheduler is not None:
        raise InputError("--workers starts a cluster and --scheduler joins one: give either")
    if workers is not None and not 0 < workers <= MOST_WORKERS:
        raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}")
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("workers need Dask: pip install 'edgebayes[dask]'") from None
    if isinstance(scheduler, distributed.Client):
        yield Cluster(scheduler)
        return
    with ExitStack() as cleanup:
        if scheduler is None:
            local = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            scheduler = cleanup.enter_context(local)
        try:
            client = distributed.Client(
                scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        yield Cluster(cleanup.enter_context(client))
