"""Progress of long work, shown on standard error when the "edgebayes" logger is at INFO."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

log = logging.getLogger("edgebayes")

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 5.0


def track(
    items: Iterable[Item], work: str, total: int, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yields the items. Quick work shows nothing; slow work a bar, or lines in a log."""
    # A bar would garble results that scroll past on the same terminal, so only work that
    # prints none meanwhile is tracked.
    as_bar = sys.stderr.isatty()
    due = time.monotonic() + (_SECONDS_BEFORE_BAR if as_bar else _SECONDS_BETWEEN_LINES)
    done, bar = 0, None
    with ExitStack() as cleanup:
        for item in items:
            yield item
            done += size(item)
            if time.monotonic() < due or not log.isEnabledFor(logging.INFO):
                continue
            if not as_bar:
                log.info("%s: %d%%", work, 100 * done // max(total, done))
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                continue
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                task = cleanup.enter_context(bar).add_task(work, total=total)
            bar.update(task, completed=done)
