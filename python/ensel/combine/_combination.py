"""The result of a baseline."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel import Ensemble
from ensel._ensemble.inspection import as_probabilities
from ensel._inputs.arguments import SLACK, SUM_SLACK, Floats, check_same_index, snapped
from ensel._inputs.predictions import Layout, read_members
from ensel._output.diagnostics import NOT_FINITE, OUT_OF_DOMAIN, Argument, InputError, Model, Row

# Takes the members' values, (rows, members) or (rows, members, columns), and X if it uses features.
Rule = Callable[..., Floats]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Combination:
    """A fitted baseline. It is not built directly, and it pickles.

    Attributes
    ----------
    score : float
        The metric of `predict` on the rows used for fitting.
    weights : ndarray or None
        One for each model given, if the prediction is a fixed weighted sum of the models.
    classes : ndarray or None
        The classes in order; None if ``y`` held values.
    threshold : float or None
        The cut that a two-class threshold metric used.

    Examples
    --------
    >>> from ensel import combine
    >>> fitted = combine.best({"near": [1, 3], "far": [9, 9]}, [1, 2], "mae")
    >>> fitted.members, fitted.predict({"near": [4]})
    (('near',), array([4.]))
    """

    score: float
    weights: Floats | None
    classes: NDArray[Any] | None
    threshold: float | None
    _method: str
    _metric_name: str
    _layout: Layout
    _models: list[int]
    _rule: Rule
    _uses_features: bool
    _of_probabilities: bool
    _rising: list[int] | None  # For quantiles, the columns in the order of their levels.
    _scales: Ensemble | None  # The blend whose maps turn logits into probabilities.
    _state_version = 2

    @property
    def members(self) -> tuple[Hashable, ...]:
        """The models that `predict` reads, in input order, by name or else by index."""
        return tuple(self._layout.keys[model] for model in self._models)

    def predict(self, predictions: Any, *, X: Any = None) -> Floats:
        """Combine the members' predictions for new rows.

        Parameters
        ----------
        predictions : array, list, dict or frame
            As for `ensel.Ensemble.predict`.
        X : array or frame of shape (samples, features)
            The rows' features: for `partition`, and no other baseline.

        Returns
        -------
        ndarray of float64
            In the shape of one model's predictions.
        """
        if self._uses_features and X is None:
            raise TypeError(f"{self._method} needs the new rows' features: predict(..., X=)")
        if X is not None and not self._uses_features:
            raise TypeError(f"X does not apply to {self._method}; leave it out")
        given = read_members(predictions, self._layout, self._models, self.classes)
        check_same_index(predictions=predictions, X=X)
        has_classes = self.classes is not None
        models = given.models
        if self._scales is not None:
            by_key = dict(zip(self.members, models, strict=True))
            models = tuple(as_probabilities(self._scales, by_key).values())
        values = as_values(models, self.members, has_classes, self._of_probabilities)
        combined = self._rule(values) if X is None else self._rule(values, X)
        return as_one_model(combined, self._layout, self._rising)

    def __repr__(self) -> str:
        return (
            f"<Combination by {self._method} of {len(self._models)} from "
            f"{self._layout.n_models} models, {self._metric_name} {self.score:.6g}>"
        )


def as_values(
    models: Any, keys: Sequence[Hashable], has_classes: bool, of_probabilities: bool
) -> Floats:
    """Return finite float64 values, rows first. Of two classes, only the positive one is kept."""
    values = np.asarray(models, np.float64)
    if values.size == 0:
        raise ValueError("predictions is empty; it needs at least one row")
    low, high = values.min(), values.max()
    if not np.isfinite([low, high]).all():
        model, row = np.argwhere(~np.isfinite(values))[0, :2]
        raise InputError(
            Argument("predictions"),
            ": ",
            Model(keys[model]),
            " holds NaN or inf at ",
            Row(int(row)),
            "; repair that model, or fit without it",
            code=NOT_FINITE,
        )
    has_strays = low < 0 or high > 1
    if of_probabilities:
        if has_strays:
            _refuse_scores(values, keys)
        values = _summing_to_one(values)
    if values.shape[2:] == (1,) or (values.shape[2:] == (2,) and has_classes):
        values = values[..., -1]
    return (snapped(values) if has_classes and has_strays else values).swapaxes(0, 1)


def as_one_model(combined: Floats, layout: Layout, rising: list[int] | None) -> Floats:
    """Give a rule's result the shape of one model's predictions, with any quantiles in order."""
    if combined.ndim == 1 and layout.row_shape == (2,):
        return np.column_stack([1 - combined, combined])
    shaped = combined.reshape(-1, *layout.row_shape)
    return shaped if rising is None else np.sort(shaped)[:, np.argsort(rising)]


def _refuse_scores(values: Floats, keys: Sequence[Hashable]) -> None:
    if len(strays := np.argwhere((values < -SLACK) | (values > 1 + SLACK))):
        model, row = strays[0, :2]
        raise InputError(
            Argument("predictions"),
            ": ",
            Model(keys[model]),
            f" holds {values[tuple(strays[0])]:.7g} at ",
            Row(int(row)),
            ", but the combination needs probabilities from 0 to 1; convert the scores",
            code=OUT_OF_DOMAIN,
        )


def _summing_to_one(values: Floats) -> Floats:
    """Scale rows of classes, as `Ensemble.predict` does."""
    if values.shape[2:] in ((), (1,)):
        return values
    sums = values.sum(axis=2, keepdims=True)
    shares = np.divide(values, sums, out=np.full_like(values, 1 / values.shape[2]), where=sums > 0)
    return np.where(abs(sums - 1) > SUM_SLACK, shares, values)
