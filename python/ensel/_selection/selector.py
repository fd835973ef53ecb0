"""The incremental engine, for callers with a loop of their own."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import recipes
from ensel._core import selection as native
from ensel._ensemble.ensemble import Ensemble, ensemble_of
from ensel._inputs.advice import advise_on_selection
from ensel._inputs.arguments import Floats, as_array, check_count, check_number, count_threads
from ensel._inputs.metric import MetricLike
from ensel._inputs.problem import read_problem
from ensel._selection.options import as_on_invalid

_Result = TypeVar("_Result")


class Selector:
    """An ensemble that starts empty and changes one pick at a time.

    The arguments are those of `select`. The predictions, ``y`` and ``sample_weight`` are read in
    place, and must not change while the selector is in use. Models are numbered from 0, in input
    order. Calls from several threads take turns.

    Examples
    --------
    >>> selector = Selector([[0, 1], [2, 3], [9, 9]], [1, 2], "rmse")
    >>> for _ in range(2):
    ...     selector.add(selector.best()[0])
    >>> selector.counts, selector.score
    (array([1, 1, 0]), 0.0)
    """

    def __init__(
        self,
        predictions: Any,
        y: ArrayLike | None,
        metric: MetricLike,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        names: Iterable[Hashable] | None = None,
        model_axis: int = 1,
        on_invalid: Literal["raise", "drop"] = "raise",
        n_jobs: int | None = None,
    ) -> None:
        policy, n_threads = as_on_invalid(on_invalid), count_threads(n_jobs)
        problem = read_problem(
            predictions, y, metric, sample_weight, classes, names, model_axis, groups
        )
        self._problem = problem
        self._n_models = len(problem.predictions.models)
        self._engine = native.Selector(*problem.native(), policy, n_threads)
        self._lock = threading.RLock()
        self._is_busy = False
        advise_on_selection(problem, self._engine.dropped())

    def best(self, within: float = 0.0, among: ArrayLike | None = None) -> NDArray[np.intp]:
        """Return the models that would help most if added, best first.

        The first is the one that `select` would pick. The rest tie with it or come close.

        Parameters
        ----------
        within : float, default 0
            Also return the candidates whose score is at most this far from the best.
        among : array of int, optional
            The only models to consider.
        """
        within = check_number("within", within)
        candidates = None if among is None else self._as_models(among)
        return self._call(self._engine.best, within, candidates)

    def scores(self) -> Floats:
        """Return the score that adding each model would give; an infinity for a dropped one."""
        return self._call(self._engine.scores)

    def add(self, model: int | np.integer[Any]) -> None:
        """Pick a model, perhaps again."""
        self._call(self._engine.add, check_count("model", model, 0, self._n_models - 1))

    def remove(self, model: int | np.integer[Any]) -> None:
        """Take back a model's latest pick."""
        self._call(self._engine.remove, check_count("model", model, 0, self._n_models - 1))

    @property
    def score(self) -> float | None:
        """The score of the current picks, or None while there are none."""
        return self._call(self._engine.score)

    @property
    def counts(self) -> NDArray[np.intp]:
        """How many times each model is picked."""
        return self._call(self._engine.counts)

    def ensemble(self) -> Ensemble:
        """Return the ensemble of all the current picks. Later changes do not affect it."""
        selection, problem = self._call(self._engine.selection), self._problem
        return ensemble_of(recipes.to_ensemble(selection, *problem.native()), problem)

    def _call(self, method: Callable[..., _Result], *arguments: Any) -> _Result:
        # The engine serves one call at a time. Another thread waits; a metric or a signal handler
        # on this thread would wait for ever, and is refused.
        with self._lock:
            if self._is_busy:
                raise RuntimeError("a Selector cannot be used from inside one of its own calls")
            try:
                self._is_busy = True
                return method(*arguments)
            finally:
                self._is_busy = False

    def _as_models(self, among: ArrayLike) -> NDArray[Any]:
        models = as_array("among", among)
        if models.ndim != 1 or (models.size > 0 and models.dtype.kind not in "iu"):
            raise TypeError(
                "among must be a list of model indices (for a mask, use numpy.flatnonzero); "
                f"got {models.dtype} of shape {models.shape}"
            )
        outside = models[(models < 0) | (models >= self._n_models)]
        if outside.size > 0:
            raise ValueError(f"among holds {outside[0]}, but models are 0 to {self._n_models - 1}")
        return models
