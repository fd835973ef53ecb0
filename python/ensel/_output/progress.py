"""Progress: one line on standard error that is written over, or calls of the user's function."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

ProgressOption = bool | Callable[[int, int], object]


class Progress:
    """Follows a ``progress`` argument, and is true unless that is False.

    Use it as a context, so that its line is ended.
    """

    def __init__(self, option: ProgressOption) -> None:
        if not callable(option) and not isinstance(option, bool | np.bool_):
            raise TypeError(
                f"progress must be True, False or a function(done, planned); got {option!r}"
            )
        self._option = option
        self._width = 0  # Of the text on the line.

    def __bool__(self) -> bool:
        return callable(self._option) or bool(self._option)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            _write("\n")
            self._width = 0

    def report(self, done: int, planned: int, text: str) -> None:
        """Give the counts to the user's function, or else show the text."""
        if callable(self._option):
            self._option(done, planned)
        elif self._option:
            line = f"ensel: {text}"
            _write(f"\r{line:<{self._width}}")
            self._width = len(line)


@contextlib.contextmanager
def activity(text: str) -> Iterator[None]:
    """Say what is going on, on a terminal only, and rub it out afterwards."""
    if not sys.stderr.isatty():
        yield
        return
    line = f"ensel: {text} ..."
    _write(f"{line}\r")
    try:
        yield
    finally:
        _write(f"{' ' * len(line)}\r")


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
