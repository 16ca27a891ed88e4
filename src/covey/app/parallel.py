"""One use case for several tasks at once."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from covey.app.context import Context
from covey.core.errors import CoveyError

T = TypeVar("T")
R = TypeVar("R")


def each(
    ctx: Context, action: Callable[[T], R], items: Iterable[T], *, at_once: int = 16
) -> list[R | CoveyError]:
    """Results in the order of `items`. One that is refused does not stop the others."""

    def attempt(item: T) -> R | CoveyError:
        try:
            return action(item)
        except CoveyError as error:
            return error

    with ThreadPoolExecutor(at_once) as pool:
        try:
            return list(pool.map(attempt, items))
        except KeyboardInterrupt:
            ctx.stopping.set()
            raise


def once(action: Callable[[Context], R]) -> Callable[[Context], R]:
    """As `functools.cache`, but threads that ask together share one answer."""
    lock, cached = threading.Lock(), cache(action)

    def shared(ctx: Context) -> R:
        with lock:
            return cached(ctx)

    return shared
