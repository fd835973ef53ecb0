"""One call to time, and its yardstick."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..timing import Timing, best_time

BUDGET_SECONDS = 0.1
SLOW_SECONDS = 2


def timed(run: Callable[[], Any]) -> Timing[Any]:
    """The best of a few rounds. The first may pay for imports, which only a slow call can bear."""
    first = best_time(run, BUDGET_SECONDS, min_rounds=1)
    if first.seconds > SLOW_SECONDS:
        return first
    return min(first, best_time(run, BUDGET_SECONDS, min_rounds=1), key=lambda own: own.seconds)


@dataclass
class Yardstick:
    """A peer, or one read of the input. It is timed once, however many calls it measures."""

    name: str
    run: Callable[[], Any]

    @cached_property
    def timing(self) -> Timing[Any]:
        return timed(self.run)


@dataclass(frozen=True)
class Call:
    name: str
    form: str
    run: Callable[[], Any]
    yardstick: Yardstick
    is_right: Callable[[Any], Any] | None = None
