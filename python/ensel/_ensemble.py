"""The result of a selection."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._arguments import Floats, count_threads
from ensel._core.predictions import weighted_mean
from ensel._core.selection import Selection
from ensel._predictions import Layout, Predictions, read_members
from ensel._problem import Problem
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import FittedModels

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
            calibrated = self.models.apply(_only(predictions, own.tolist()), n_threads)
            predictions, counts = Predictions(calibrated), counts[own]
        mean = weighted_mean(predictions.native(), counts, n_threads)
        mean = mean.reshape(-1, *predictions.row_shape)
        return mean if self.output is None else self.output._apply(mean, n_threads)


def _only(predictions: Predictions, models: list[int]) -> Predictions:
    """View some of the models, under the names or indices that they had."""
    keys = predictions.layout.keys
    return Predictions(
        tuple(predictions.models[model] for model in models), tuple(keys[model] for model in models)
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ensemble:
    """A weighted mean of models, as returned by `select`. It is not built directly.

    It keeps no predictions and no targets, and it pickles.

    Attributes
    ----------
    score : float
        The metric of `predict` on the rows used for selection.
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
        given = read_members(predictions, self._layout, members.tolist())
        return self._blend(members, given, n_threads)

    def _predict_from(self, predictions: Predictions, n_threads: int) -> Floats:
        """Predict from every model's predictions, already read and in the ensemble's layout."""
        members = np.flatnonzero(self.weights)
        return self._blend(members, _only(predictions, members.tolist()), n_threads)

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


def ensemble_from(selection: Selection, problem: Problem) -> Ensemble:
    """Return the ensemble that a native selection describes."""
    return Ensemble(
        score=selection.score,
        order=selection.order,
        trajectory=selection.trajectory,
        classes=problem.classes,
        threshold=selection.threshold,
        stopped_early=selection.stopped_early,
        _parts=(Part(selection.counts),),
        _layout=problem.predictions.layout,
        _metric_name=problem.metric.name,
    )
