"""A progress bar that appears only once work has proved to be long."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 2.0
_outer: contextvars.ContextVar[Callable[[int], None] | None] = contextvars.ContextVar("outer", default=None)


@contextlib.contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done. A `total` of None is work of unknown length."""
    if keep_alive := _outer.get():  # one bar at a time: work inside other work only keeps that one's bar moving
        yield lambda _: keep_alive(0)
        return
    started, done, bar = time.monotonic(), 0, None

    def advance(amount: int) -> None:
        nonlocal done, bar
        done += amount
        if bar is None and done != total and time.monotonic() - started > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            bar = Progress(console=console, transient=True, disable=not (console.is_terminal or console.is_jupyter))
            bar.add_task(description, total=total)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    token = _outer.set(advance)
    try:
        yield advance
    finally:
        _outer.reset(token)
        if bar is not None:
            bar.stop()
