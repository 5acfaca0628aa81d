"""One function over many items: in this process, in local processes, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from labtrust.errors import InputError, missing_extra

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

IN_FLIGHT_PER_WORKER = 4
CLUSTER_WAIT_SECONDS = 30


def ordered_map(
    function: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    jobs: int = 1,
    cluster: str | None = None,
) -> Iterator[ResultT]:
    """Yield `function(item)` for each item, in order, reading only a few items ahead.

    Outside this process, the function is pickled with every item, and workers start afresh: they
    know only what they can import. On a cluster, a lost worker's items are run again.
    """
    if jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}")
    if cluster is not None:
        if jobs > 1:
            raise InputError("give --jobs or --cluster, not both: a cluster has its own workers")
        return _on_cluster(function, items, cluster)
    return map(function, items) if jobs == 1 else _in_processes(function, items, jobs)


def _in_order(
    executor: Executor,
    function: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    workers: Callable[[], int],
) -> Iterator[ResultT]:
    pending: deque[Future[ResultT]] = deque()
    try:
        for item in items:
            # Bound together, or Dask would look inside the item for tasks of its own.
            pending.append(executor.submit(partial(function, item)))
            if len(pending) >= IN_FLIGHT_PER_WORKER * workers():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _in_processes(
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], jobs: int
) -> Iterator[ResultT]:
    # A fork would copy the parent's signing key, and the locks of its other threads.
    fresh = multiprocessing.get_context("spawn")
    try:
        with ProcessPoolExecutor(jobs, fresh, initializer=_follow_parent) as pool:
            yield from _in_order(pool, function, items, lambda: jobs)
    except BrokenExecutor as error:
        cause = "a worker process died, perhaps for lack of memory; try fewer --jobs"
        raise InputError(cause) from error


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it. A pool's workers outlive a killed one."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    gc.set_threshold(50_000)  # as the command does in its own process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _on_cluster(
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], address: str
) -> Iterator[ResultT]:
    try:
        from distributed import Client, KilledWorker
        from distributed.exceptions import WorkerStartTimeoutError
    except ImportError as error:
        raise missing_extra("cluster", "--cluster") from error

    try:
        client = Client(address, timeout=CLUSTER_WAIT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error

    def workers() -> int:
        return max(sum(client.nthreads().values()), 1)  # type: ignore[no-untyped-call]

    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_WAIT_SECONDS)
            executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
            yield from _in_order(executor, function, items, workers)
        except WorkerStartTimeoutError as error:
            raise InputError(f"the cluster at {address} has no worker") from error
        except KilledWorker as error:
            raise InputError(f"one task killed several workers of {address}: {error}") from error
        except CancelledError as error:
            raise InputError(f"the Dask scheduler at {address} went away") from error
