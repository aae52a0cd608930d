"""Limits for root's parsing of text that someone else wrote. A small file can cost by the square of its size."""

import contextlib
import resource
import signal
from collections.abc import Iterator
from pathlib import Path

from .terminal import Failure

MAX_MEMORY = 1 << 30
MAX_CPU_SECONDS = 60


class TooSlow(BaseException):
    """No parser's own handler catches it."""


def give_up(_number: int, _frame: object) -> None:
    raise TooSlow


@contextlib.contextmanager
def parsing(path: str | Path) -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    size = MAX_MEMORY if soft == resource.RLIM_INFINITY else min(MAX_MEMORY, soft)
    signal.signal(signal.SIGVTALRM, give_up)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
            resource.setrlimit(resource.RLIMIT_DATA, (size, hard))
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except MemoryError:
        raise Failure(f"{path} takes too much memory to read; shorten it") from None
    except TooSlow:
        raise Failure(f"{path} takes too much time to read; shorten it") from None
