"""The count of a run's models, as a bar."""

import time

from ensel._output.progress import Progress

_WIDTH = 24


class ProgressBar:
    """Counts models, and the time since it was made."""

    def __init__(self, total: int, progress: Progress) -> None:
        self._done, self._failed, self._total, self._progress = 0, 0, total, progress
        self._start = time.monotonic()
        self.advance(0, 0)

    def finish(self) -> None:
        """Plan no more than is done, if time ran out."""
        if self._done < self._total:
            self._total = self._done
            self.advance(0, 0)

    def advance(self, trained: int, failed: int) -> None:
        """Count more models, and draw the bar again."""
        self._done += trained + failed
        self._failed += failed
        bar = "#" * (_WIDTH * self._done // self._total)
        text = f"[{bar:.<{_WIDTH}}] {self._done:,} of {self._total:,} models"
        text += f", {self._failed:,} failed" if self._failed else ""
        elapsed = time.monotonic() - self._start
        self._progress.report(self._done, self._total, f"{text}, {elapsed:,.0f} s")
