"""Spreads a large batch over the cores. C runs without the GIL, so threads are enough."""

import os
from collections.abc import Callable

_LEAST_VALUES_A_THREAD = 1 << 19  # about half a millisecond: starting one takes a tenth of that


def thread_count() -> int:
    """As in NumPy and scikit-learn, OMP_NUM_THREADS limits it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(int(limit), cores or 1) if limit.isdecimal() else cores or 1, 1)


def is_large(values: int) -> bool:
    return values >= 2 * _LEAST_VALUES_A_THREAD and thread_count() > 1


def in_parts(count: int, values: int, work: Callable[[int, int], object]) -> None:
    """Calls work(start, stop) over `count` inputs, which hold this many values together."""
    if not is_large(values):
        work(0, count)
        return
    from concurrent.futures import ThreadPoolExecutor

    parts = min(thread_count(), values // _LEAST_VALUES_A_THREAD, max(count, 1))
    bounds = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        others = pool.map(work, bounds[1:-1], bounds[2:])
        work(0, bounds[1])
        list(others)
