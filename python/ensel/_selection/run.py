"""The native calls of one `select` or `auto_select`, which share a clock and a progress line."""

import dataclasses
import sys
import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ensel._core import selection as native
from ensel._ensemble.ensemble import Ensemble, Part
from ensel._inputs.arguments import Floats, check_flag
from ensel._inputs.predictions import Predictions
from ensel._inputs.problem import Problem
from ensel._inputs.scoring import assess
from ensel._selection.distributed import bag_delegate
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import FittedModels, fit_models

_NO_TIME = 1e-9
_GRACE_SECONDS = 0.05


class Run:
    """Use it as a context, so that the progress line is ended."""

    def __init__(
        self, problem: Problem, n_threads: int, time_limit: float | None, progress: bool
    ) -> None:
        self.problem = problem
        self.n_threads = n_threads
        self._deadline = None
        if time_limit is not None and time_limit > 0:  # The native library refuses any other.
            self._deadline = time.monotonic() + time_limit
        self._shows_progress = check_flag("progress", progress)
        self._line_is_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line_is_open:
            print(file=sys.stderr)

    def has_time_for(self, seconds: float) -> bool:
        """Whether work that cannot be cut short would end by the deadline, or just after it."""
        if self._deadline is None:
            return True
        return time.monotonic() + max(seconds - _GRACE_SECONDS, 0) < self._deadline

    def calibrate(
        self, problem: Problem, method: str | Calibrator, skip: Sequence[int] = ()
    ) -> tuple[FittedModels, Problem]:
        """Return each model's calibrator, and the problem with calibrated predictions."""
        calibrators = fit_models(problem, method, self.n_threads, skip)
        models = calibrators.apply(problem.predictions, self.n_threads)
        calibrated = Predictions(models, problem.predictions.names)
        return calibrators, dataclasses.replace(problem, predictions=calibrated)

    def select(
        self, problem: Problem, options: native.SelectOptions, stage: str = ""
    ) -> native.Selection:
        """Select in the time that is left."""
        if self._deadline is not None:
            options.time_limit = max(self._deadline - time.monotonic(), _NO_TIME)
        if self._shows_progress:
            options.progress = lambda done, planned: self._show(
                f"{stage}step {done:,} of {planned:,}"
            )
        if options.bags > 1:
            options.delegate_bags = bag_delegate(problem, options, self.n_threads)
        return native.select(*problem.native(), options, self.n_threads)

    def assessed(self, ensemble: Ensemble) -> Ensemble:
        """Return the ensemble with the score and threshold of its predictions."""
        blend = ensemble._predict_from(self.problem.predictions, self.n_threads)
        alone = assess(blend, self.problem, self.n_threads)
        return dataclasses.replace(ensemble, score=alone.score, threshold=alone.threshold)

    def _show(self, text: str) -> None:
        self._line_is_open = True
        print(f"\rensel: {text:<40}", end="", file=sys.stderr, flush=True)


def part_of(counts: Floats, calibrators: FittedModels | None) -> Part:
    """Return the blend with these counts, keeping only its members' calibrators."""
    if calibrators is None:
        return Part(counts)
    return Part(counts, calibrators.subset(np.flatnonzero(counts).tolist()))


def for_the_record(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that were given, as JSON can hold them."""
    record = {}
    for name, value in settings.items():
        if isinstance(value, np.generic):
            value = value.item()
        if value is not None:
            is_plain = isinstance(value, int | str) or (
                isinstance(value, float) and np.isfinite(value)
            )
            record[name] = value if is_plain else repr(value)
    return record
