"""A progress bar on standard error."""

import sys
import time
from typing import Self

_WIDTH = 24


class ProgressBar:
    """Counts models. Use it as a context, so that its line is ended."""

    def __init__(self, done: int, total: int, is_shown: bool) -> None:
        self._done, self._failed, self._total, self._is_shown = done, 0, total, is_shown
        self._start = time.monotonic()

    def __enter__(self) -> Self:
        self.advance(0, 0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            print(file=sys.stderr)

    def advance(self, trained: int, failed: int) -> None:
        """Count more models, and draw the bar again."""
        self._done += trained + failed
        self._failed += failed
        if self._is_shown:
            bar = "#" * (_WIDTH * self._done // self._total)
            line = f"ensel: [{bar:.<{_WIDTH}}] {self._done:,} of {self._total:,} models"
            line += f", {self._failed:,} failed" if self._failed else ""
            elapsed = time.monotonic() - self._start
            print(f"\r{line}, {elapsed:,.0f} s", end="", file=sys.stderr, flush=True)
