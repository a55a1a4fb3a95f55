"""Running analysis jobs on every core."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from labapp.progress import Progress

T = TypeVar("T")
_MAX_PROCESSES = 4  # Each takes about half a gigabyte.
_IDLE_S = 3  # An idle worker process ends after this time.


def run_jobs(
    jobs: Sequence[Callable[[], T]], step: str, progress: Progress, threads: int = -1
) -> list[T]:
    """Run jobs on threads, and return their results in order.

    This gains time only for jobs whose heavy loops release the GIL.
    """
    results: list[T] = []
    progress(step, 0)
    # BLAS threads slow small matrices down, and make sums depend on the number of cores.
    with threadpool_limits(1):
        pool = Parallel(n_jobs=threads, backend="threading", return_as="generator", batch_size=1)
        finished = pool(delayed(job)() for job in jobs)
        try:
            for result in finished:
                results.append(result)
                progress(step, len(results) / len(jobs))
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on cancelled jobs
                finished.close()
    return results


def run_in_processes(jobs: Sequence[Callable[[], T]], step: str, progress: Progress) -> list[T]:
    """Run picklable jobs in several processes, and return their results in order.

    Starting a process takes seconds, so this is for long work. The calling process takes jobs too,
    so nothing waits while the others start.
    """
    count, here = min(cpu_count(), _MAX_PROCESSES), Lock()

    def anywhere(job: Callable[[], T]) -> T:
        if here.acquire(blocking=False):
            try:
                return job()
            finally:
                here.release()
        others = get_reusable_executor(count - 1, timeout=_IDLE_S)
        return others.submit(_on_one_thread, job).result()

    return run_jobs([partial(anywhere, job) for job in jobs], step, progress, count)


def _on_one_thread(job: Callable[[], T]) -> T:
    with threadpool_limits(1):
        return job()
