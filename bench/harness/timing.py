"""Timing of whole Python calls: the best of several in a row, and the median after a pause."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar
from unittest import mock

from pytest_benchmark.fixture import BenchmarkFixture

Result = TypeVar("Result")

BUDGET_SECONDS = 0.3
MIN_ROUNDS = 3
MAX_ROUNDS = 100
PAUSE_SECONDS = 0.2
COLD_ROUNDS = 9


@dataclass(frozen=True)
class Timing(Generic[Result]):
    result: Result
    seconds: float
    one_thread_seconds: float | None = None
    cold_seconds: float | None = None


def _once(call: Callable[[], Result]) -> Timing[Result]:
    start = time.perf_counter()
    result = call()
    return Timing(result, time.perf_counter() - start)


def _rounds(seconds: float, budget: float, min_rounds: int) -> int:
    return max(min_rounds, min(int(budget / seconds), MAX_ROUNDS))


def best_time(
    call: Callable[[], Result], budget: float = BUDGET_SECONDS, min_rounds: int = MIN_ROUNDS
) -> Timing[Result]:
    """The fastest of as many rounds as fit in `budget` seconds."""
    first = _once(call)
    later = [_once(call).seconds for _ in range(_rounds(first.seconds, budget, min_rounds) - 1)]
    return replace(first, seconds=min([first.seconds, *later]))


def cold_time(call: Callable[[], Result], seconds: float) -> float:
    """The median of calls that each follow a pause, in which caches cool and CPUs fall asleep.

    `seconds` is roughly what the call takes: a long one runs fewer times.
    """
    times = []
    for _ in range(COLD_ROUNDS if seconds < PAUSE_SECONDS else MIN_ROUNDS):
        time.sleep(PAUSE_SECONDS)
        times.append(_once(call).seconds)
    return statistics.median(times)


class Stopwatch:
    """Times a test's one main call through pytest-benchmark, which can save and compare runs."""

    def __init__(self, benchmark: BenchmarkFixture, also_one_thread: bool) -> None:
        self._benchmark = benchmark
        self._also_one_thread = also_one_thread

    def time(self, call: Callable[[], Result], budget: float = BUDGET_SECONDS) -> Timing[Result]:
        first = _once(call)
        self._benchmark.pedantic(call, rounds=_rounds(first.seconds, budget, MIN_ROUNDS) - 1)
        if self._benchmark.disabled:
            return first
        return replace(first, seconds=min(first.seconds, self._benchmark.stats["min"]))

    def time_for_ratio(self, call: Callable[[], Result]) -> Timing[Result]:
        """Like `time`, with more rounds; then cold, and on one thread under ``--one-thread``."""
        timing = self.time(call, budget=1.0)
        if not self._benchmark.disabled:
            timing = replace(timing, cold_seconds=cold_time(call, timing.seconds))
        if not self._also_one_thread:
            return timing
        with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
            return replace(timing, one_thread_seconds=best_time(call, budget=1.0).seconds)
