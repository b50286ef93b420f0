"""What the core tells Python during a long call, and the progress bars that show it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from threading import Event
from typing import Any

from tailcausal._errors import require_extra

_HIDDEN = nullcontext()
_bar: ContextVar[Any] = ContextVar("bar", default=None)
_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


def progress_bar(shown: bool, label: str) -> AbstractContextManager[None]:
    """Show the progress of the core calls made inside the block, on standard error."""
    return _drawn(label) if shown else _HIDDEN


@contextmanager
def _drawn(label: str) -> Iterator[None]:
    require_extra("cli", "tqdm")
    from tqdm.auto import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc=label, total=1, leave=False, bar_format=layout) as bar:
        token = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(token)


def stop_when(event: Event) -> None:
    """Stop this thread's core calls once the event is set: only the main thread sees Ctrl-C."""
    _stop.set(event)


def report(done: int, total: int) -> None:
    """Move the current bar, if there is one. The core calls this while it works."""
    if (stop := _stop.get()) is not None and stop.is_set():
        raise KeyboardInterrupt
    bar = _bar.get()
    if bar is not None and total:
        bar.n = done / total
        bar.refresh()
