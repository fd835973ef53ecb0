"""When training must end. It is a time of day, since the workers may be on other machines."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

_FIRST_STEPS = 4
_GROWTH = 4


@dataclass(frozen=True)
class Deadline:
    """By default, never."""

    end: float = math.inf
    n_workers: int = 1

    @property
    def seconds_left(self) -> float:
        return self.end - time.time()

    def share(self, fraction: float) -> Self:
        """Return the end of this fraction of the time that is left."""
        return replace(self, end=time.time() + fraction * self.seconds_left)

    def for_one_of(self, n_tasks: int) -> Self:
        """Return the end for the first of these equal tasks, so that all of them are in time."""
        return self.share(1 / math.ceil(n_tasks / self.n_workers))

    def grow(self, extend: Callable[[int], bool], n_steps: int) -> None:
        """Call ``extend(steps)`` with more and more steps, while it is true and there is time."""
        done, planned = 0, n_steps if math.isinf(self.end) else min(_FIRST_STEPS, n_steps)
        while planned > done:
            start = time.perf_counter()
            if not extend(planned):
                return
            affordable = (planned - done) * self.seconds_left / (time.perf_counter() - start)
            done, planned = planned, int(min(n_steps, _GROWTH * planned, planned + affordable))
