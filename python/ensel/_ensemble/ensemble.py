"""The result of a selection."""

import math
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._core import selection as native
from ensel._core.predictions import weighted_mean
from ensel._inputs.arguments import Floats, check_same_index, count_threads
from ensel._inputs.metric import Metric
from ensel._inputs.predictions import Layout, Predictions, read_members
from ensel._inputs.problem import Problem, make_problem
from ensel._inputs.scoring import assess
from ensel._output.html import notebook_table
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import FittedModels, as_calibrator, fit_output

_MEMBERS_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Part:
    """One blend of the models. An ensemble predicts the mean of its parts."""

    # One a model. They stay unscaled, so that predictions round as they did during selection.
    counts: Floats
    models: FittedModels | None = None  # Of this part's own members, in index order.
    output: Calibrator | None = None

    def predict(
        self, members: NDArray[np.intp], predictions: Predictions, n_threads: int
    ) -> Floats:
        """Blend ``predictions``, which holds the models numbered in ``members`` and no others."""
        counts = self.counts[members]
        if self.models is not None:
            own = np.flatnonzero(counts)
            calibrated = self.models.apply(predictions.only(own.tolist()), n_threads)
            predictions, counts = Predictions(calibrated), counts[own]
        mean = weighted_mean(predictions.native(), counts, n_threads)
        mean = mean.reshape(-1, *predictions.row_shape)
        return mean if self.output is None else self.output._apply(mean, n_threads)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ensemble:
    """A weighted mean of models, as returned by `select`. It is not built directly.

    It keeps no predictions and no targets, and it pickles.

    Attributes
    ----------
    score : float
        The metric of `predict` on the rows used for selection, or those given to `recalibrate`.
    order : ndarray of int or None
        Every pick, as the model's index. The weights may come from only the first of them.
    trajectory : ndarray of float or None
        The score after each pick. Both are None unless one selection made the ensemble.
    classes : ndarray or None
        The classes in order, of which the last of two is positive; None if ``y`` held values.
    threshold : float or None
        The cut that a two-class threshold metric used: positive where ``predict() >= threshold``.
    stopped_early : bool
        Whether ``patience`` or ``time_limit`` ended the selection.

    Examples
    --------
    >>> import ensel
    >>> ensemble = ensel.select({"low": [0, 1], "high": [2, 3], "far": [9, 9]}, [1, 2], "rmse")
    >>> ensemble.members
    {'low': 0.5, 'high': 0.5}
    >>> ensemble.predict({"low": [4], "high": [6]})
    array([5.])
    """

    score: float
    order: NDArray[np.intp] | None
    trajectory: Floats | None
    classes: NDArray[Any] | None
    threshold: float | None
    stopped_early: bool
    _parts: tuple[Part, ...]
    _layout: Layout
    _metric_name: str  # Not the Metric, whose function may be one that does not pickle.
    _metric_options: dict[str, Any] | None  # Of a built-in metric; None for a function.
    _output: Calibrator | None = None  # Applied to the mean of the parts.
    _settings: dict[str, Any] = field(default_factory=dict)  # For the record, as JSON can hold it.

    @property
    def weights(self) -> Floats:
        """One weight for each model given: none negative, and summing to 1."""
        weights: Floats = np.mean([part.counts / part.counts.sum() for part in self._parts], axis=0)
        return weights

    @property
    def members(self) -> dict[Any, float]:
        """The weights that are not zero, in input order, by name or else by index."""
        keys, weights = self._layout.keys, self.weights
        return {keys[model]: float(weights[model]) for model in np.flatnonzero(weights).tolist()}

    def predict(self, predictions: Any, *, n_jobs: int | None = None) -> Floats:
        """Blend the members' predictions for new rows. Other models are not read.

        Parameters
        ----------
        predictions : array, list, dict or frame
            An array or list of all the models, laid out as for `select`; or a dict or frame that
            has every key of `members`.
        n_jobs : int, optional
            The most threads to use. By default, every usable CPU.

        Returns
        -------
        ndarray of float64
            Probabilities or values, in the shape of one model's.
        """
        n_threads = count_threads(n_jobs)
        members = np.flatnonzero(self.weights)
        given = read_members(predictions, self._layout, members.tolist(), self.classes)
        return self._blend(members, given, n_threads)

    def recalibrate(
        self,
        predictions: Any,
        y: ArrayLike,
        method: str | Calibrator,
        sample_weight: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> "Ensemble":
        """Return a new ensemble whose blend is calibrated on these rows.

        The weights and the models' own calibrators stay. Any calibrator of the blend is replaced.

        Parameters
        ----------
        predictions : array, list, dict or frame
            As for `predict`, preferably for rows that selection did not see.
        y : array-like of shape (samples,)
            Labels from `classes`, or else values.
        method : str or calibrator
            As for `ensel.calibration.calibrate_models`.
        sample_weight : array-like of shape (samples,), optional
            Counts: 2 repeats a row, and 0 leaves it out.
        n_jobs : int, optional
            The most threads to use. By default, every usable CPU.

        Returns
        -------
        Ensemble
            Its `score` is measured on these rows, and a cut from ``threshold="best"`` is found
            anew on them. If the metric was a function, which is not kept, the score is NaN.

        Examples
        --------
        >>> import ensel
        >>> ensemble = ensel.select({"low": [0, 1], "high": [2, 3]}, [1, 2], "rmse")
        >>> new = {"low": [0, 1], "high": [2, 3]}
        >>> ensemble.recalibrate(new, [10, 20], "isotonic").predict(new)
        array([10., 20.])
        """
        calibrator = as_calibrator("method", method)
        n_jobs = calibrator.n_jobs if n_jobs is None else n_jobs
        n_threads = count_threads(n_jobs)
        parts = tuple(replace(part, output=None) for part in self._parts)
        bare = replace(self, _parts=parts, _output=None)
        blend = bare.predict(predictions, n_jobs=n_jobs)

        if self._metric_options is None:  # This one only decides how y is read.
            metric = Metric("mae" if self.classes is None else "log_loss")
        else:
            metric = Metric(self._metric_name, **self._metric_options)
        problem = make_problem(Predictions((blend,)), y, metric, sample_weight, self.classes)
        if len(problem.y) != len(blend):
            raise ValueError(f"predictions has {len(blend)} rows, but y has {len(problem.y)}")
        if isinstance(predictions, Mapping):
            predictions = predictions[next(iter(self.members))]
        check_same_index(predictions=predictions, y=y, sample_weight=sample_weight)

        output = fit_output(blend, problem, calibrator, n_threads)
        settings = self._settings | {"recalibrate": repr(calibrator)}
        result = replace(bare, score=math.nan, _output=output, _settings=settings)
        if self._metric_options is None:
            return result
        judged = assess(output._apply(blend, n_threads), problem, n_threads)
        return replace(result, score=judged.score, threshold=judged.threshold)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the ensemble as JSON, for `ensel.load`. The file is replaced whole or not at all.

        Parameters
        ----------
        path : str or path-like
            The file.

        Raises
        ------
        TypeError
            If a name or class is not text, a finite number, a bool, None or a tuple of them.
        """
        from ensel._saving import save  # That module imports this one.

        save(self, path)

    def _predict_from(self, predictions: Predictions, n_threads: int) -> Floats:
        """Predict from every model's predictions, already read and in the ensemble's layout."""
        members = np.flatnonzero(self.weights)
        return self._blend(members, predictions.only(members.tolist()), n_threads)

    def _blend(self, members: NDArray[np.intp], given: Predictions, n_threads: int) -> Floats:
        blend = self._parts[0].predict(members, given, n_threads)
        for part in self._parts[1:]:
            blend += part.predict(members, given, n_threads)
        blend /= len(self._parts)
        return blend if self._output is None else self._output._apply(blend, n_threads)

    def __repr__(self) -> str:
        members: list[tuple[Hashable, float]] = sorted(
            self.members.items(), key=lambda member: -member[1]
        )
        shown = [f"{key!r}: {weight:.3g}" for key, weight in members[:_MEMBERS_SHOWN]]
        if len(members) > _MEMBERS_SHOWN:
            shown.append("...")
        return (
            f"<Ensemble of {len(members)} from {self._layout.n_models} models, "
            f"{self._metric_name} {self.score:.6g}: {{{', '.join(shown)}}}>"
        )

    def _repr_html_(self) -> str:
        members = self.members
        caption = f"Ensemble of {len(members):,} from {self._layout.n_models:,} models"
        if not math.isnan(self.score):
            caption += f": {self._metric_name} {self.score:.6g} on the rows it was fitted to"
        return notebook_table(members, caption)


def ensemble_from(selection: native.Selection, problem: Problem) -> Ensemble:
    """Return the ensemble that a native selection describes."""
    order = selection.order
    return Ensemble(
        score=selection.score,
        order=order if len(order) else None,
        trajectory=selection.trajectory if len(order) else None,
        classes=problem.classes,
        threshold=selection.threshold,
        stopped_early=selection.stopped_early,
        _parts=(Part(selection.counts),),
        _layout=problem.predictions.layout,
        _metric_name=problem.metric.name,
        _metric_options=None if problem.metric._is_function else problem.metric._options,
    )
