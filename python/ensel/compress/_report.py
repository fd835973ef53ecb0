"""The size, speed and score of a teacher and its student."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ensel._output.text import text_table
from ensel._tables import Columns

_TIMED_ROWS = 1_000
_TIMING_SECONDS = 0.05
_ROUNDS = range(2, 20)


@dataclass(frozen=True, kw_only=True)
class Measures:
    """One side of a `Report`. It is not built directly.

    Attributes
    ----------
    size : int or None
        The bytes in its pickle; None for a function, or a model that does not pickle.
    latency : float
        The seconds to predict a single raw row, as the best of several calls.
    time_per_row : float
        The seconds a row, in a batch of up to 1,000 raw rows.
    score : float or None
        The metric on the test rows, if there are any.
    """

    size: int | None
    latency: float
    time_per_row: float
    score: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Report:
    """A teacher beside its student, which prints as a table. It is not built directly.

    Attributes
    ----------
    teacher, student : Measures
        Size, speed and score.
    metric : str or None
        The name of the scores' metric.
    """

    teacher: Measures
    student: Measures
    metric: str | None

    def __repr__(self) -> str:
        teacher, student = self.teacher, self.student
        table = [
            ("", "teacher", "student", "ratio"),
            _costs("size, kB", teacher.size, student.size, 1e-3),
            _costs("one row, ms", teacher.latency, student.latency, 1e3),
            _costs("1,000 rows, ms", teacher.time_per_row, student.time_per_row, 1e6),
        ]
        if self.metric is not None:
            table.append((self.metric, f"{teacher.score:#.4g}", f"{student.score:#.4g}", ""))
        return text_table(table)


def _costs(
    name: str, teacher: float | None, student: float | None, unit: float
) -> tuple[str, str, str, str]:
    ratio = teacher / student if teacher and student else None
    return name, _figure(teacher, unit), _figure(student, unit), _figure(ratio, 1)


def _figure(value: float | None, unit: float) -> str:
    if value is None:
        return "-"
    return f"{value * unit:,.0f}" if value * unit >= 100 else f"{value * unit:.3g}"


def measure(
    size: int | None, predict: Callable[[Any], Any], rows: Columns, score: float | None
) -> Measures:
    """Time ``predict`` on the first of the rows."""
    batch = rows.part(0, _TIMED_ROWS)
    return Measures(
        size=size,
        latency=_best_time(predict, rows.part(0, 1).data),
        time_per_row=_best_time(predict, batch.data) / batch.n_rows,
        score=score,
    )


def _best_time(predict: Callable[[Any], Any], X: Any) -> float:
    times: list[float] = []
    while len(times) < _ROUNDS.start or (len(times) in _ROUNDS and sum(times) < _TIMING_SECONDS):
        start = time.perf_counter()
        predict(X)
        times.append(time.perf_counter() - start)
    return min(times)


class _ByteCounter:
    count = 0

    def write(self, data: Any) -> None:
        self.count += memoryview(data).nbytes


def pickled_size(model: Any) -> int | None:
    """Return the length of a model's pickle without holding it, or None if it has none."""
    counter = _ByteCounter()
    try:
        pickle.dump(model, counter, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RuntimeError):
        return None
    return counter.count
