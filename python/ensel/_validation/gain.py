"""Paired intervals for the difference between two sets of held-out predictions, by any metric."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats, check_number
from ensel._inputs.metric import Metric
from ensel._inputs.predictions import Predictions
from ensel._inputs.problem import Problem
from ensel._inputs.scoring import is_undefined, score_each
from ensel._inputs.splits import Rows
from ensel._pickles import stored
from ensel._validation.halves import RUNS, margins, runs_of

_OnRuns = Callable[[NDArray[np.bool_]], Floats]
_ROOTS = ("rmse", "rmsle")


@dataclass(frozen=True)
class Gain:
    """How much better one score is than another, with an interval. It is not built directly.

    Attributes
    ----------
    estimate : float
        The difference of the pooled scores. Positive is better, whichever way the metric runs.
    low, high : float
        The interval. It is infinite if the rows are too few for the metric to score half of them.
    level : float
        How often such an interval holds the true gain.

    Examples
    --------
    >>> import ensel
    >>> near = ensel.cross_validate([[2, 3, 4, 5]], [1, 2, 3, 4], "mae", method=ensel.select, cv=2)
    >>> far = ensel.cross_validate([[4, 5, 6, 7]], [1, 2, 3, 4], "mae", method=ensel.select, cv=2)
    >>> print(near.gain(far))
    +2.00 (+2.00 to +2.00)
    """

    estimate: float
    low: float
    high: float
    level: float

    def __str__(self) -> str:
        figures = self.estimate, self.low, self.high
        size = max((abs(figure) for figure in figures if math.isfinite(figure)), default=0)
        if size == 0 == self.high:
            return "0"
        places = 2 - math.floor(math.log10(size or 1))
        style = f"+.{max(places, 0)}f" if -9 < places < 9 else "+.1e"
        return "{:{style}} ({:{style}} to {:{style}})".format(*figures, style=style)


def check_level(level: float) -> float:
    """Return the ``level`` argument of an interval."""
    if not 0 < check_number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level}")
    return float(level)


@stored("ensel.Judge")
@dataclass(frozen=True)
class HeldOutScorer:
    """The truth about the tested rows that have weight, and the metric that scores them."""

    metric: Metric
    classes: NDArray[Any] | None
    of_rows: dict[str, Any]  # The fields of a Problem that have one entry a row.
    units: Rows  # Numbers the row, its group or its time, so that neighbours have near numbers.
    fits: Rows | None  # Which fit predicted each row, if the metric would compare rows across fits.
    _state_version = 2

    @classmethod
    def of(
        cls,
        problem: Problem,
        rows: Rows,
        metric: Metric,
        *,
        fits: Rows | None = None,
        times: NDArray[Any] | None = None,
    ) -> Self:
        """Take ``rows``, in which a row may repeat. ``fits`` and ``times`` go with them.

        Rows of one time stay together in the intervals, and near those of the times beside it.
        """
        fields = ("y", "sample_weight", "y_as_given", "groups", "events")
        of_rows = _take({name: getattr(problem, name) for name in fields}, rows)
        places = _places(problem)[rows] if times is None else times
        units = np.unique(places, return_inverse=True)[1]
        return cls(
            metric, problem.classes, of_rows, units, fits if _compares_rows(metric) else None
        )

    def agrees_with(self, other: "HeldOutScorer") -> bool:
        """Whether both hold the same targets, weights and groups."""
        names = ("y", "sample_weight", "groups", "events")
        return all(np.array_equal(self.of_rows[name], other.of_rows[name]) for name in names)

    def scores(self, candidates: Sequence[Floats], n_threads: int) -> Floats:
        """Return the score of each set of predictions."""
        parts = self._parts(np.arange(len(self.units)))
        return _mean(
            [(score_each(self._problem(candidates, rows), n_threads), size) for rows, size in parts]
        )

    def gains(
        self, own: Floats, others: Sequence[Floats], level: float, n_threads: int
    ) -> list[Gain]:
        """Return the gain of the predictions ``own`` over each of ``others``."""

        if self.fits is not None and (np.diff(self.fits) < 0).any():
            # With each fit's rows side by side, a half is read in one pass.
            order = np.argsort(self.fits, kind="stable")
            fields = _take({"units": self.units, "fits": self.fits}, order)
            by_fit = replace(self, of_rows=_take(self.of_rows, order), **fields)
            return by_fit.gains(own[order], [other[order] for other in others], level, n_threads)

        def leads(scores: Floats) -> Floats:
            lead: Floats = scores[0] - scores[1:]
            return lead if self.metric.greater_is_better else 0.0 - lead

        candidates, runs = [own, *others], runs_of(self.units)
        on_runs = (self._from_sums if self._adds_up else self._from_rows)(
            candidates, runs, n_threads
        )
        estimates = leads(self.scores(candidates, n_threads))
        widths = margins(lambda chosen: leads(on_runs(chosen)), self.units, level)
        widths = np.broadcast_to(widths, len(others))
        return [
            Gain(estimate, estimate - margin, estimate + margin, level)
            for estimate, margin in zip(estimates.tolist(), widths.tolist(), strict=True)
        ]

    @property
    def _adds_up(self) -> bool:
        """Whether the score of several runs follows from their own. Outputs have a root each."""
        y = self.of_rows["y"]
        return self.metric._is_row_mean and (self.metric.name not in _ROOTS or y.ndim == 1)

    def _from_sums(self, candidates: Sequence[Floats], runs: Rows, n_threads: int) -> _OnRuns:
        """Return a function that scores some runs together, for which each is scored only once."""
        power = 2 if self.metric.name in _ROOTS else 1
        weights = np.bincount(runs, self.of_rows["sample_weight"], RUNS)
        means = np.zeros((RUNS, len(candidates)))
        order, ends = np.argsort(runs, kind="stable"), np.cumsum(np.bincount(runs))
        for run, rows in enumerate(np.split(order, ends[:-1])):
            if len(rows):
                means[run] = score_each(self._problem(candidates, rows), n_threads) ** power
        return lambda chosen: (weights * chosen @ means / (weights @ chosen)) ** (1 / power)

    def _from_rows(self, candidates: Sequence[Floats], runs: Rows, n_threads: int) -> _OnRuns:
        """Return a function that scores some runs together, or gives NaN if it cannot."""

        table = np.stack(candidates)

        def score(chosen: NDArray[np.bool_]) -> Floats:
            scored = []
            for rows, size in self._parts(np.flatnonzero(chosen[runs])):
                given = Predictions(table.take(rows, axis=1))
                half = Problem(
                    given, self.metric, classes=self.classes, **_take(self.of_rows, rows)
                )
                try:
                    scored.append((score_each(half, n_threads), size))
                except ValueError as error:
                    if not is_undefined(error, half):
                        raise
            return _mean(scored) if scored else np.full(len(candidates), math.nan)

        return score

    def _parts(self, among: Rows) -> Iterator[tuple[Rows, float]]:
        """Yield each set of these rows that is scored together, and its weight."""
        if self.fits is None:
            yield among, 1.0
            return
        fits, weights = self.fits[among], self.of_rows["sample_weight"]
        for fit in np.flatnonzero(np.bincount(fits)):
            rows = among[fits == fit]
            yield rows, len(rows) if weights is None else weights[rows].sum()

    def _problem(self, candidates: Sequence[Floats], rows: Rows) -> Problem:
        is_stretch = len(rows) > 0 and rows[-1] - rows[0] + 1 == len(rows)  # They always rise.
        among = slice(rows[0], rows[-1] + 1) if is_stretch else rows
        given = Predictions(tuple(candidate[among] for candidate in candidates))
        return Problem(given, self.metric, classes=self.classes, **_take(self.of_rows, among))


def _compares_rows(metric: Metric) -> bool:
    """Whether it ranks any row against any other. ndcg stays within a group, and so in one fit."""
    return metric._reads_order and metric.name != "ndcg"


def _places(problem: Problem) -> NDArray[Any]:
    """Return a key for each row, which is equal within a group and near for neighbours."""
    groups, y = problem.groups, problem.y
    if groups is not None:
        runs = np.cumsum(np.diff(groups, prepend=groups[0]) != 0)
        return runs if runs[-1] == groups.max() else groups  # Scattered ones go by their labels.
    if problem.classes is None or np.count_nonzero(np.diff(y)) >= len(problem.classes):
        return np.arange(len(y))
    # Rows that are sorted by class are riffled together: each class keeps its own order.
    draws = np.random.default_rng(0).random(len(y))
    places = np.empty(len(y))
    places[np.argsort(y, kind="stable")] = draws[np.lexsort((draws, y))]
    return places


def _mean(scored: Sequence[tuple[Floats, float]]) -> Floats:
    scores, weights = zip(*scored, strict=True)
    return np.asarray(np.average(scores, axis=0, weights=weights))


def _take(of_rows: dict[str, Any], among: Any) -> dict[str, Any]:
    return {name: None if array is None else array[among] for name, array in of_rows.items()}
