"""An honest estimate of how well a way of combining models scores on new rows."""

import contextlib
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensel._inputs.arguments import (
    Floats,
    as_array,
    as_real_array,
    as_seed,
    check_same_index,
    count_threads,
)
from ensel._inputs.metric import Metric, MetricLike
from ensel._inputs.predictions import Predictions, find_invalid
from ensel._inputs.problem import Problem, read_problem
from ensel._inputs.scoring import assess, score_each
from ensel._inputs.splits import Rows, Split, read_splits
from ensel._output.text import counted
from ensel._output.warnings import warns_once
from ensel._selection.select import select


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation:
    """The result of `cross_validate`. It is not built directly.

    Attributes
    ----------
    scores : ndarray of float
        The metric on each fold's test rows.
    rows : ndarray of int
        The test rows of all folds, ascending. A row appears once for each time it was tested.
    predictions : ndarray of float
        For each of `rows`, the prediction of a fit that did not see it.
    splits : list of (ndarray, ndarray)
        Each fold's training and test rows, which can be passed on as ``cv``.

    Examples
    --------
    >>> import ensel
    >>> result = ensel.cross_validate([[2, 3, 4, 5]], [1, 2, 3, 4], "mae", cv=2)
    >>> result.scores, result.rows, result.predictions
    (array([1., 1.]), array([0, 1, 2, 3]), array([2., 3., 4., 5.]))
    """

    scores: Floats
    rows: Rows
    predictions: Floats
    splits: list[Split]
    _metric_name: str

    @property
    def mean(self) -> float:
        """The mean of `scores`."""
        return float(self.scores.mean())

    def __repr__(self) -> str:
        folds = counted(len(self.scores), "fold")
        return f"<CrossValidation of {folds}, mean {self._metric_name} {self.mean:.6g}>"


@warns_once
def cross_validate(
    predictions: Any,
    y: ArrayLike | None,
    metric: MetricLike,
    *,
    method: Callable[..., Any] = select,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    **options: Any,
) -> CrossValidation:
    """Fit ``method`` on each fold's training rows, and score it on that fold's test rows.

    Parameters
    ----------
    predictions, y, metric
        As for `select`.
    method : callable, default `select`
        `select`, `auto_select`, a baseline of `ensel.combine`, or any
        ``method(predictions, y, metric, **options)`` whose result has ``predict(predictions)``.
    cv : int, splitter or iterable of (train, test), default 5
        A count of shuffled folds, stratified if ``y`` holds labels or only 0 and 1; a scikit-learn
        splitter; or pairs of row positions or masks.
    groups : array of shape (samples,), optional
        Rows of one group stay in one fold. A splitter is given them, and so is ``method``.
    **options
        For ``method``. ``sample_weight`` is split with the rows and weighs the scores too. ``X`` is
        split with the rows and also goes to ``predict``. ``random_state`` also seeds the folds.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> models = {"low": [0, 1, 2, 3], "high": [2, 3, 4, 5]}
    >>> cross_validate(models, [1, 2, 3, 4], "rmse", cv=2, steps=10)
    <CrossValidation of 2 folds, mean rmse 0>
    """
    if not callable(method):
        raise TypeError(f"method must be a function, such as ensel.select; got {method!r}")
    sample_weight, classes = options.pop("sample_weight", None), options.pop("classes", None)
    names, model_axis = options.get("names"), options.get("model_axis", 1)
    problem = read_problem(
        predictions, y, metric, sample_weight, classes, names, model_axis, groups
    )
    features = _read_features(options.pop("X", None), len(problem.y))
    check_same_index(
        predictions=problem.predictions.indexed,
        y=y,
        sample_weight=sample_weight,
        groups=groups,
        X=features,
    )
    seed = as_seed(options.get("random_state", 0))
    if "random_state" in options:
        options["random_state"] = seed
    if isinstance(cv, int | np.integer) and not _accepts(method, "random_state"):
        options.pop("random_state", None)
    if names is not None:
        options["names"] = problem.predictions.names
    is_keyed = names is None and problem.predictions.names is not None
    invalid = find_invalid(
        problem.predictions, options.get("on_invalid", "raise"), problem.sample_weight
    )
    folds = _Folds(problem, method, options, features, invalid, is_keyed)

    splits = _splits_for(cv, groups, problem, seed)
    results = [folds.run(fold, train, test) for fold, (train, test) in enumerate(splits)]
    rows = np.concatenate([test for _, test in splits])
    order = np.argsort(rows, kind="stable")
    return CrossValidation(
        scores=np.array([score for score, _ in results]),
        rows=rows[order],
        predictions=np.concatenate([predicted for _, predicted in results])[order],
        splits=splits,
        _metric_name=problem.metric.name,
    )


@dataclasses.dataclass
class _Folds:
    """What every fold shares, and the work of one."""

    problem: Problem
    method: Callable[..., Any]
    options: dict[str, Any]
    features: Any
    invalid: list[int]
    is_keyed: bool

    def run(self, fold: int, train: Rows, test: Rows) -> tuple[float, Floats]:
        """Return the score and the predictions of the test rows."""
        with _blaming(f"the training rows of fold {fold}", train):
            fitted, metric = self._fit(train)
        with _blaming(f"the test rows of fold {fold}", test):
            tested = self.problem.take(test)
            gaps = _cover_gaps(tested)
            predicted = self._predict(fitted, tested.predictions, test)
        tested.predictions, tested.metric = Predictions((predicted,), ("method's result",)), metric
        try:
            score = score_each(tested, count_threads(self.options.get("n_jobs")))[0]
        except ValueError as error:
            raise ValueError(
                f"cv: {metric.name} cannot score the {len(test)} test rows of fold {fold} "
                f"({error}); if they are too few or of one class, use fewer or stratified folds"
            ) from error
        predicted[gaps] = np.nan
        return float(score), predicted

    def _fit(self, rows: Rows) -> tuple[Any, Metric]:
        """Return the method's result, and the metric to test it by."""
        part = self.problem.take(rows)
        # A model that is invalid in any row is made so in these, so that every fold drops it.
        counted = 0 if part.sample_weight is None else np.argmax(part.sample_weight > 0)
        _cover_gaps(part)
        for model in self.invalid:
            part.predictions.models[model][counted] = np.nan
        y = part.y_for_calls
        of_rows: dict[str, Any] = {}
        if part.sample_weight is not None:
            of_rows["sample_weight"] = part.sample_weight
        if part.groups is not None and _accepts(self.method, "groups"):
            of_rows["groups"] = part.groups
        # A method that takes no classes gets their indices, which fix the class axis as well.
        if part.classes is not None and _accepts(self.method, "classes"):
            y, of_rows["classes"] = part.classes[part.y], part.classes
        given, metric = self._as_given(part.predictions), part.metric
        fitted = self.method(given, y, metric, **self.options, **of_rows, **self._features(rows))
        if not hasattr(fitted, "predict"):
            raise TypeError(
                f"method must return an object with .predict; got {type(fitted).__name__}"
            )
        if metric._options.get("threshold") != "best":
            return fitted, metric
        cut = getattr(fitted, "threshold", None)
        if cut is None:
            cut = getattr(fitted, "cuts", None)
        if cut is None:
            predicted = self._predict(fitted, part.predictions, rows)
            found = assess(predicted, part, count_threads(self.options.get("n_jobs")))
            cut = found.cuts if found.threshold is None else found.threshold
        options: dict[str, Any] = {**metric._options, "threshold": cut}
        return fitted, Metric(metric.name, **options)

    def _predict(self, fitted: Any, predictions: Predictions, rows: Rows) -> Floats:
        result = fitted.predict(self._as_given(predictions), **self._features(rows))
        predicted = as_real_array("the result of method's predict", result)
        expected = (len(rows), *predictions.row_shape)
        if predicted.shape != expected:
            raise ValueError(
                f"method's predict must return the shape of one model's predictions, {expected}; "
                f"got {predicted.shape}"
            )
        return predicted.astype(np.float64)

    def _as_given(self, predictions: Predictions) -> Any:
        """Return an array or list if the caller gave one, and otherwise a dict."""
        if self.is_keyed:
            return dict(zip(predictions.layout.keys, predictions.models, strict=True))
        if isinstance(predictions.models, tuple):
            return list(predictions.models)
        return predictions.models.swapaxes(0, predictions.model_axis)

    def _features(self, rows: Rows) -> dict[str, Any]:
        if self.features is None:
            return {}
        return {"X": getattr(self.features, "iloc", self.features)[rows]}


def _splits_for(cv: Any, groups: ArrayLike | None, problem: Problem, seed: int) -> list[Split]:
    """Return the folds. Those that ``cv`` lists itself must keep any groups together."""
    if hasattr(cv, "split"):
        return read_splits(cv, groups, problem, seed)
    if isinstance(cv, int | np.integer) or problem.groups is None:
        return read_splits(cv, problem.groups, problem, seed)
    splits = read_splits(cv, None, problem, seed)
    for fold, (train, test) in enumerate(splits):
        shared = test[np.isin(problem.groups[test], problem.groups[train])]
        if len(shared) > 0:
            raise ValueError(
                f"cv: fold {fold} both trains and tests on the group of row {shared[0]}; list each "
                "group's rows on one side, or leave groups out"
            )
    return splits


def _cover_gaps(part: Problem) -> Rows:
    """Overwrite the rows of weight 0 that hold NaN with a counted row, and return them."""
    weights = part.sample_weight
    if weights is None or weights.all():
        return np.empty(0, np.intp)
    rows = np.flatnonzero(weights == 0)
    is_gap = np.zeros(len(rows), np.bool_)
    for model in part.predictions.models:
        lacks = ~np.isfinite(model[rows]).reshape(len(rows), -1).all(axis=1)
        if lacks.any():
            model[rows[lacks]] = model[np.argmax(weights > 0)]
        is_gap |= lacks
    return rows[is_gap]


def _read_features(features: Any, n_rows: int) -> Any:
    if features is None:
        return None
    if not hasattr(features, "shape"):
        features = as_array("X", features)
    if features.shape[:1] != (n_rows,):
        raise ValueError(f"X has shape {features.shape}, but y has {n_rows} rows")
    return features


def _accepts(method: Callable[..., Any], keyword: str) -> bool:
    try:
        inspect.signature(method).bind_partial(**{keyword: None})
    except (TypeError, ValueError):
        return False
    return True


@contextlib.contextmanager
def _blaming(place: str, rows: Rows) -> Iterator[None]:
    """Say where an error arose, and number a row that it names as the caller does."""
    try:
        yield
    except ValueError as error:
        named = re.match(r"(?:predictions|y|X)\b.* at row (\d+)", str(error))
        if named and int(named[1]) < len(rows):
            text, (start, end) = named.string, named.span(1)
            error.args = (f"{text[:start]}{rows[int(named[1])]}{text[end:]}",)
        error.add_note(f"This arose in cross_validate, on {place}.")
        raise
