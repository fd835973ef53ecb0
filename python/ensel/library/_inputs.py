"""The arguments of `build`, checked and turned into folds and recipes."""

import numbers
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from ensel._inputs.arguments import as_finite_vector, check_choice, check_same_index
from ensel._inputs.labels import as_labels
from ensel._training.candidates import check_model, named
from ensel._training.data import Data, split_data
from ensel.library._presets import PRESETS, Plan
from ensel.library._recipes import Recipe, UsersOwn
from ensel.library._sizing import sized_recipes, unsized_recipes

_MOST_IMPLIED_CLASSES = 30


def read_data(
    X: Any, y: Any, task: str | None, cv: Any, groups: Any, seed: int, is_version_1: bool = False
) -> Data:
    """Return the rows and their folds. ``X`` is a table that is already checked.

    A folder in format version 1 resumes with the folds that it began with, scikit-learn's.
    """
    check_same_index(X=X, y=y, groups=groups)
    targets, classes = _read_targets(y, task)
    groups = None if groups is None else as_labels("groups", groups)
    for name, values in (("y", targets), ("groups", groups)):
        if values is not None and len(values) != len(X):
            raise ValueError(f"{name} has {len(values)} rows, but X has {len(X)}")
    if isinstance(cv, numbers.Real) and not isinstance(cv, numbers.Integral):
        cv = _hold_out(float(cv), None if classes is None else targets, groups is not None, seed)
    elif isinstance(cv, numbers.Integral) and is_version_1:
        kinds = (KFold, GroupKFold) if classes is None else (StratifiedKFold, StratifiedGroupKFold)
        cv = kinds[groups is not None](cv, shuffle=True, random_state=seed)
    elif isinstance(cv, str) or cv is None:
        raise TypeError(
            "cv must be a count of folds, a share of the rows to hold out, a splitter or "
            f"(train, test) pairs; got {cv!r}"
        )
    return split_data(X, targets, None, classes, cv, groups, seed)


def read_recipes(
    preset: str | None, estimators: Any, data: Data, is_sized: bool = True
) -> list[Recipe]:
    """Return the preset's recipes, and then one for each of the user's estimators."""
    n_classes = 0 if data.classes is None else len(data.classes)
    recipes = []
    if preset is not None:
        plan = Plan(check_choice("preset", preset, PRESETS), n_classes, data.seed)
        n_rows = max(len(train) for train, _ in data.splits or ())
        recipes = sized_recipes(plan, n_rows) if is_sized else unsized_recipes(plan)
    if estimators is not None and not isinstance(estimators, list | tuple | dict):
        raise TypeError(
            "estimators must be a list of estimators or of (name, estimator) pairs, or a dict; "
            f"got {estimators!r}"
        )
    for name, model in named(estimators):
        if not isinstance(name, str):
            raise TypeError(f"estimators must be named by text; got {name!r}")
        check_model(f"estimators: {name!r}", model, "classifier" if n_classes else "regressor")
        recipes.append(UsersOwn(name, model))
    if not recipes:
        raise ValueError("there is nothing to train; give a preset or some estimators")
    name, count = Counter(name for recipe in recipes for name in recipe.names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"estimators repeats the name {name!r}; give each its own")
    return recipes


def _read_targets(y: Any, task: str | None) -> tuple[NDArray[Any], NDArray[Any] | None]:
    if task is None:
        task = _implied_task(y)
    if check_choice("task", task, ("classification", "regression")) == "regression":
        return as_finite_vector("y", y), None
    labels = as_labels("y", y)
    try:
        classes = np.unique(labels)
    except TypeError:
        raise TypeError("y mixes labels of different types; give them all one type") from None
    if not isinstance(first := classes.tolist()[0], str | int | float):
        raise TypeError(f"y must hold text, numbers or booleans; got {first!r}")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {first!r}; at least two are needed")
    return labels, classes


def _implied_task(y: Any) -> str:
    labels = as_labels("y", y)
    if labels.dtype.kind not in "iuf" or str(getattr(y, "dtype", "")) == "category":
        return "classification"
    if (labels != np.round(labels)).any():
        return "regression"
    if (count := len(np.unique(labels))) > _MOST_IMPLIED_CLASSES:
        raise ValueError(
            f"y holds {count:,} different whole numbers, which could be values or classes; "
            "give task='regression' or task='classification'"
        )
    return "classification"


def _hold_out(share: float, labels: NDArray[Any] | None, has_groups: bool, seed: int) -> Any:
    if not 0 < share < 1:
        raise ValueError(f"cv, as a share of the rows, must be between 0 and 1; got {share}")
    kind = ShuffleSplit
    if has_groups:
        kind = GroupShuffleSplit
    elif labels is not None and np.unique(labels, return_counts=True)[1].min() > 1:
        kind = StratifiedShuffleSplit
    return kind(1, test_size=share, random_state=seed)
