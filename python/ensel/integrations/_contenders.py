"""Each step's contenders for AutoGluon's next pick, with the errors that the host would give them.

The host scores a running mean, whose last digits differ from those of ensel's sum. So the native
engine only rules out the models that clearly lose, and the rest are judged on the host's mean.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel import Selector, score_models
from ensel._inputs.arguments import Floats
from ensel.integrations._scorers import BINARY_CLIP, Equivalent, Models

Indices = NDArray[np.intp]

# The host rounds errors to these decimals, and then takes those within this share as tied.
DECIMALS = 6
TIE = 1e-12

# Ample room for the rounding in the host's mean, as a share of the best single model's error.
_DOUBLE_DRIFT = 1e-9
_SINGLE_DRIFT = 1e-7
_EPSILON = float(np.finfo(np.float64).eps)
_BATCH_CELLS = 2**18


class RunningMean:
    """The mean of the picks, by the host's operations in the host's order."""

    def __init__(self, shape: tuple[int, ...], renormalises: bool) -> None:
        self.count = 0
        self._mean = np.zeros(shape)
        self._pending: list[NDArray[Any]] = []  # Most steps never look at the mean.
        self._renormalises = renormalises

    def add(self, model: NDArray[Any]) -> None:
        self.count += 1
        self._pending.append(model)

    @property
    def mean(self) -> Floats:
        for count, model in enumerate(self._pending, self.count - len(self._pending) + 1):
            self._mean *= (count - 1) / count
            self._mean += model / count
        self._pending.clear()
        return self._mean

    def plain_blend(self, models: NDArray[Any]) -> Floats:
        """Return the mean with one more pick: of one model, or of each in a stack."""
        shrunk = self.mean * (self.count / (self.count + 1))
        blend: Floats = np.add(shrunk, (1.0 / (self.count + 1)) * models, order="C")
        return blend

    def blend(self, models: NDArray[Any]) -> Floats:
        """Return `plain_blend` as the host's scorer gets it."""
        blend = self.plain_blend(models)
        if self._renormalises:
            blend /= blend.sum(axis=-1, keepdims=True)
        return blend


class Screened:
    """For a metric of values or ranks: `Selector.best` shortlists, and the scorer decides."""

    def __init__(
        self,
        models: Models,
        running: RunningMean,
        equivalent: Equivalent,
        to_error: Callable[[Any], Any],
        error_of: Callable[[Floats], float],
        **options: Any,
    ) -> None:
        self._models, self._running = models, running
        self._to_error, self._error_of = to_error, error_of
        self._slack = equivalent.slack + TIE
        self._negatives = np.flatnonzero(equivalent.y == 0) if equivalent.clips_near_one else ()
        self._selector = Selector(models, equivalent.y, equivalent.metric, **options)
        self._selector_is_ahead = False

    def find(self, rounds: bool) -> tuple[Indices, Floats]:
        """Return, in input order, at least the models that tie for the lowest error."""
        slack = self._slack + self._clip_slack()
        found = self._selector.best(rounds * 10.0**-DECIMALS + 2 * slack)
        if rounds and len(found) == 1:
            # A clear winner's native error serves, unless it lies on the edge of a decimal.
            self._selector.add(found[0])
            self._selector_is_ahead = True
            error = float(self._to_error(self._selector.score))
            if round(error - slack, DECIMALS) == round(error + slack, DECIMALS):
                return found, np.array([error])
        found.sort()
        errors = [self._error_of(self._running.blend(self._models[model])) for model in found]
        if self._running.count == 0:
            # The host scales each model in the model's own precision.
            is_double = all(model.dtype == np.float64 for model in self._models)
            self._slack += (_DOUBLE_DRIFT if is_double else _SINGLE_DRIFT) * abs(min(errors))
        return found, np.array(errors, np.float64)

    def add(self, model: int) -> None:
        if not self._selector_is_ahead:
            self._selector.add(model)
        self._selector_is_ahead = False
        self._running.add(self._models[model])

    def _clip_slack(self) -> float:
        """Bound what the last digit of p does to the mean of ln(1 - p) over the negative rows."""
        if len(self._negatives) == 0:
            return 0.0
        count, mean = self._running.count, self._running.mean
        if count == 0:  # The blend is exact, but 1 - (1 - clip) is not the clip.
            return abs(float(np.log((1 - (1 - BINARY_CLIP)) / BINARY_CLIP)))
        # A candidate has at most half of the weight, so it can at most halve 1 - p.
        drift = 4 * (count + 2) * _EPSILON
        if (room := 1 - float(mean.max())) > 1e-5:  # The usual case needs no look at each row.
            return drift / room
        rooms = np.maximum(1 - mean[self._negatives], 2 * BINARY_CLIP)
        return drift * float((1 / rooms).sum()) / len(mean)


class Counted:
    """For a metric of predicted classes: every model's blend is scored natively.

    On coarse predictions many rows sit right on the threshold, where the last digit of the host's
    mean decides the class. No margin on ensel's sum covers that.
    """

    def __init__(
        self,
        models: Models,
        running: RunningMean,
        equivalent: Equivalent,
        to_error: Callable[[Any], Any],
        **options: Any,
    ) -> None:
        self._models, self._running, self._to_error = np.array(models), running, to_error
        self._equivalent, self._options = equivalent, options
        self._score(self._models)  # Refuses what is not a probability, before any pick is made.

    def find(self, rounds: bool) -> tuple[Indices, Floats]:
        """Return every model, and its error."""
        size = max(1, _BATCH_CELLS // self._running.mean.size)
        scores = []
        for start in range(0, len(self._models), size):
            blends = self._running.blend(self._models[start : start + size])
            # Rounding can lift a mean of ones above 1.
            scores.append(self._score(np.minimum(blends, 1, out=blends)))
        return np.arange(len(self._models)), self._to_error(np.concatenate(scores))

    def add(self, model: int) -> None:
        self._running.add(self._models[model])

    def _score(self, stack: NDArray[Any]) -> Floats:
        y, metric = self._equivalent.y, self._equivalent.metric
        return score_models(stack, y, metric, model_axis=0, **self._options)
