"""One function over many items: in this process, in local processes, or on a Dask cluster."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from labtrust.errors import InputError, missing_extra

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")
Submit = Callable[[Callable[[], ResultT]], Future[ResultT]]

IN_FLIGHT_PER_WORKER = 4
CLUSTER_WAIT_SECONDS = 30
MAX_DEFAULT_WORKERS = 8
"""One process reads the evidence and adds up the results, and it cannot feed many more."""
SAMPLE_SECONDS = 0.2
SECONDS_FOR_A_WORKER = 1.0
"""Work that makes a worker worth its start."""
AHEAD_OF_A_WORKER = 16
"""How many results this process keeps while it waits for an earlier one, as a worker starts."""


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


def usable_cores() -> int:
    """The cores that this process may use. A container's quota is often far below the host's."""
    import multiprocessing

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores or 1, -(-quota // period))
    return 1 if multiprocessing.current_process().daemon else cores or 1


def map_on_spare_cores(
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], total: int, start_cost: float = 1
) -> Iterator[ResultT]:
    """Like `ordered_map`. It times the first items here, and starts workers only if they pay.

    `start_cost` is how long a worker takes to start, as a share of an audit's worker's time. The
    user did not ask for workers, so these do not import the user's script again.
    """
    rest, times, spent = iter(items), list[float](), 0.0
    for item in rest:
        started = time.thread_time()
        result = function(item)
        times.append(time.thread_time() - started)
        spent += times[-1] if len(times) > 1 else 0
        yield result
        if len(times) > 1 and spent >= SAMPLE_SECONDS:
            sample = times[1:]
            # The first item pays for imports, and so may any other, so the mean would mislead.
            left = sorted(sample)[(len(sample) - 1) // 2] * (total - len(times))
            worth = min(int(left / (SECONDS_FOR_A_WORKER * start_cost)), MAX_DEFAULT_WORKERS)
            if worth > 1 and (workers := min(worth, usable_cores()) - 1):
                with _pool(workers, with_main=False) as submit:
                    yield from _alongside(submit, function, rest, workers)
            yield from map(function, rest)


def _alongside(
    submit: Submit[ResultT],
    function: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    workers: int,
) -> Iterator[ResultT]:
    """This process takes each item that no worker is ready for, so their start costs no time."""
    pending: deque[Future[ResultT]] = deque()
    for item in items:
        if sum(not future.done() for future in pending) < 2 * workers:
            pending.append(submit(partial(function, item)))
        else:
            pending.append(Future())
            pending[-1].set_result(function(item))
        while pending and (pending[0].done() or len(pending) > AHEAD_OF_A_WORKER * workers):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _in_order(
    submit: Submit[ResultT],
    function: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    workers: Callable[[], int],
    result: Callable[[Future[ResultT]], ResultT] = Future.result,
) -> Iterator[ResultT]:
    pending: deque[Future[ResultT]] = deque()
    try:
        for item in items:
            # Bound together, or Dask would look inside the item for tasks of its own.
            pending.append(submit(partial(function, item)))
            if len(pending) >= IN_FLIGHT_PER_WORKER * workers():
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def _in_processes(
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], jobs: int
) -> Iterator[ResultT]:
    with _pool(jobs, with_main=True) as submit:
        yield from _in_order(submit, function, items, lambda: jobs)


@contextmanager
def _pool(workers: int, *, with_main: bool) -> Iterator[Submit[Any]]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    try:
        # A fork would copy the parent's signing key, and the locks of its other threads.
        with ProcessPoolExecutor(workers, get_context("spawn"), _follow_parent) as pool:

            def submit(task: Callable[[], ResultT]) -> Future[ResultT]:
                with nullcontext() if with_main else _without_main():  # this starts the workers
                    return pool.submit(task)

            yield submit
    except BrokenExecutor as error:
        cause = "a worker process died, perhaps for lack of memory; try fewer --jobs"
        raise InputError(cause) from error


@contextmanager
def _without_main() -> Iterator[None]:
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it. A pool's workers outlive a killed one."""

    import multiprocessing

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    gc.set_threshold(200_000)  # as the command does in its own process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _on_cluster(
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], address: str
) -> Iterator[ResultT]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
        from distributed.exceptions import WorkerStartTimeoutError
    except ImportError as error:
        raise missing_extra("cluster", "--cluster") from error

    try:
        client = Client(address, timeout=CLUSTER_WAIT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error

    def workers() -> int:
        return max(sum(client.nthreads().values()), 1)  # type: ignore[no-untyped-call]

    def result(future: Future[ResultT]) -> ResultT:
        """Dask keeps a task for ever in the hope of a new worker."""
        while not wait([future], timeout=1).done:
            if not client.nthreads():  # type: ignore[no-untyped-call]
                client.wait_for_workers(1, timeout=CLUSTER_WAIT_SECONDS)
        return future.result()

    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_WAIT_SECONDS)
            executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
            yield from _in_order(executor.submit, function, items, workers, result)
        except WorkerStartTimeoutError as error:
            raise InputError(f"the cluster at {address} has no worker") from error
        except KilledWorker as error:
            raise InputError(f"one task killed several workers of {address}: {error}") from error
        except (CancelledError, CommClosedError) as error:
            raise InputError(f"the Dask scheduler at {address} went away") from error
