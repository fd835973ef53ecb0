"""One call to time, and its yardstick."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..timing import Timing, best_time

BUDGET_SECONDS = 0.1
READ = "one read"


@dataclass
class Yardstick:
    """A peer, or one read of the input. It is timed once, however many calls it measures."""

    name: str
    run: Callable[[], Any]

    @cached_property
    def timing(self) -> Timing[Any]:
        return best_time(self.run, BUDGET_SECONDS, min_rounds=2)


@dataclass(frozen=True)
class Call:
    name: str
    form: str
    run: Callable[[], Any]
    yardstick: Yardstick
    is_right: Callable[[Any], Any] | None = None


def bound(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Callable[[], Any]:
    return partial(function, *arguments, **keywords)
