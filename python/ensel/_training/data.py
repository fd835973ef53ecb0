"""The rows to learn from, split into folds."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import check_random_state

from ensel._arguments import Floats, check_count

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


def split_data(
    X: Any,
    y: NDArray[Any],
    weights: Floats | None,
    classes: NDArray[Any] | None,
    cv: Any,
    groups: Any,
    seed: int,
) -> Data:
    """Follow ``cv``: a count of folds, a splitter or (train, test) pairs."""
    pairs = _pairs(cv, X, y, groups, classes is not None, seed)
    counted = np.ones(len(y), np.bool_) if weights is None else weights > 0
    splits = _usable_splits(pairs, counted)
    held_out = np.unique(np.concatenate([test for _, test in splits]))
    return Data(X, y, weights, classes, splits, held_out, seed)


def as_seed(random_state: Any) -> int:
    """Return a whole number for any of scikit-learn's forms of ``random_state``."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return check_count("random_state", random_state, 0, 2**32 - 1)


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
