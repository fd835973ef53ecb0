"""The arguments of ``fit``, checked and split into folds. Only the models look inside ``X``."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import check_array, check_random_state, column_or_1d, indexable
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from ensel._arguments import Floats, as_weights, check_count

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Data:
    """What the models learn from, and the rows that judge them."""

    X: Any
    y: NDArray[Any]
    sample_weight: Floats | None
    classes: NDArray[Any] | None  # Sorted; None for regression.
    splits: list[tuple[Rows, Rows]] | None  # (train, test) pairs; None for prefit models.
    held_out: Rows  # The rows that any fold tests, in order.
    seed: int

    def weights_of(self, rows: Rows) -> Floats | None:
        """Return these rows' weights, if there are any."""
        return None if self.sample_weight is None else self.sample_weight[rows]


def read_data(
    owner: Any,
    models: Iterable[tuple[str, Any]],
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
) -> Data:
    """Follow the owner's ``cv`` and ``random_state``, and record the features of ``X`` on it."""
    validate_data(owner, X, y, skip_check_array=True)
    dtype = None if is_classifier(owner) else np.float64
    targets = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    X, targets, groups = indexable(X, column_or_1d(targets, warn=True), groups)
    weights = as_weights(sample_weight, len(targets))
    seed = _as_seed(owner.random_state)
    is_prefit = isinstance(owner.cv, str) and owner.cv == "prefit"

    classes = None
    if is_classifier(owner):
        check_classification_targets(targets)
        classes = np.unique(targets)
    if is_prefit:
        if groups is not None:
            raise ValueError("groups does not apply with cv='prefit'; leave it out")
        classes = _check_prefit(models, classes)
    if classes is not None and len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    if is_prefit:
        return Data(X, targets, weights, classes, None, np.arange(len(targets)), seed)

    pairs = _pairs(owner.cv, X, targets, groups, classes is not None, seed)
    counted = np.ones(len(targets), np.bool_) if weights is None else weights > 0
    splits = _usable_splits(pairs, counted)
    held_out = np.unique(np.concatenate([test for _, test in splits]))
    return Data(X, targets, weights, classes, splits, held_out, seed)


def _as_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return check_count("random_state", random_state, 0, 2**32 - 1)


def _check_prefit(
    models: Iterable[tuple[str, Any]], found: NDArray[Any] | None
) -> NDArray[Any] | None:
    """Return the classes that the models know, of which ``y`` may hold only some."""
    known = []
    for name, model in models:
        message = (
            f"cv='prefit', but {name!r} is not fitted; fit it first, and wrap it in "
            "sklearn.frozen.FrozenEstimator if it is to survive clone"
        )
        check_is_fitted(model, msg=message.replace("%", "%%"))
        if found is not None:
            known.append(model.classes_)
    if found is None:
        return None
    classes: NDArray[Any] = unique_labels(*known)
    if unknown := set(found.tolist()) - set(classes.tolist()):
        raise ValueError(
            f"y holds {min(unknown)!r}, but the prefit models know only {classes.tolist()}; "
            "use the labels that they were fitted on"
        )
    return classes.astype(known[0].dtype) if known[0].dtype == object else classes


def _pairs(cv: Any, X: Any, y: NDArray[Any], groups: Any, stratify: bool, seed: int) -> Any:
    if isinstance(cv, numbers.Integral):
        plain, grouped = (
            (StratifiedKFold, StratifiedGroupKFold) if stratify else (KFold, GroupKFold)
        )
        n_folds = check_count("cv", cv, 2, 2**31 - 1)
        cv = (plain if groups is None else grouped)(n_folds, shuffle=True, random_state=seed)
    elif isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise TypeError(
            "cv must be a count of folds, a splitter such as KFold(5), (train, test) pairs or "
            f"'prefit'; got {cv!r}"
        )
    elif groups is not None and not hasattr(cv, "split"):
        raise ValueError("groups does not apply when cv lists the rows itself; leave it out")
    return check_cv(cv).split(X, y, groups)


def _usable_splits(pairs: Iterable[Any], counted: NDArray[np.bool_]) -> list[tuple[Rows, Rows]]:
    """Leave out the rows of no weight, and any fold that then tests nothing."""
    positions = np.arange(len(counted))
    splits = []
    for fold, pair in enumerate(pairs):
        try:
            train, test = (positions[rows][counted[rows]] for rows in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"cv: fold {fold} must be a (train, test) pair of row positions: {error}"
            ) from None
        if len(shared := np.intersect1d(train, test)) > 0:
            raise ValueError(
                f"cv: fold {fold} both trains and tests on row {shared[0]}; keep them apart"
            )
        if len(train) == 0:
            raise ValueError(f"cv: fold {fold} has no training row with weight; use other folds")
        if len(test) > 0:
            splits.append((train, test))
    if not splits:
        raise ValueError("cv holds no test row with weight; a generator can be used only once")
    return splits
