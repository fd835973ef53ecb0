"""The arguments of ``fit``, checked and split into folds. Only the models look inside ``X``."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils import check_array, column_or_1d, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from ensel._inputs.arguments import as_seed, as_weights
from ensel._inputs.labels import as_labels
from ensel._training.candidates import is_estimator
from ensel._training.data import Data, split_data
from ensel._training.metadata import is_routing, routing_of


def read_data(
    owner: Any,
    models: Collection[tuple[str, Any]],
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    metadata: Mapping[str, Any],
) -> Data:
    """Follow the owner's ``cv`` and ``random_state``, and record the features of ``X`` on it."""
    validate_data(owner, X, y, skip_check_array=True)
    dtype = None if is_classifier(owner) else np.float64
    targets = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    X, targets, groups = indexable(X, column_or_1d(targets, warn=True), groups)
    weights = as_weights(sample_weight, len(targets))
    _check_metadata(models, metadata)
    seed = as_seed(owner.random_state)
    is_prefit = isinstance(owner.cv, str)
    if is_prefit and owner.cv != "prefit":
        raise TypeError(
            "cv must be a count of folds, a splitter, (train, test) pairs or 'prefit'; "
            f"got {owner.cv!r}"
        )

    classes = None
    if is_classifier(owner):
        check_classification_targets(targets)
        classes = np.unique(targets)
    if is_prefit:
        if not models:
            raise ValueError("cv='prefit' needs fitted models; give them as estimators")
        if groups is not None:
            raise ValueError("groups does not apply with cv='prefit'; leave it out")
        classes = _check_prefit(models, classes)
    if classes is not None and len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed")
    if is_prefit:
        return Data(X, targets, weights, classes, None, np.arange(len(targets)), seed)

    routed = {**metadata, **({} if groups is None else {"groups": groups})} if is_routing() else {}
    lists_rows = isinstance(owner.cv, Iterable) and not hasattr(owner.cv, "split")
    is_for_candidates = lists_rows and is_routing() and _requested(models, ["groups"])
    for_folds = None if is_for_candidates else groups
    data = split_data(X, targets, weights, classes, owner.cv, for_folds, seed)
    labels = None if groups is None else as_labels("groups", groups)
    return replace(data, groups=labels, metadata=routed)


def router_for(owner: Any, models: Iterable[Any]) -> Any:
    """Return the owner's routing: its own weights and groups, and its models' requests."""
    router = MetadataRouter(owner=type(owner).__name__).add_self_request(owner)
    calls = MethodMapping().add(caller="fit", callee="fit")
    parts = {f"model_{i}": routing_of(m) for i, m in enumerate(models) if is_estimator(m)}
    return router.add(method_mapping=calls, **parts)


def _check_metadata(models: Collection[tuple[str, Any]], metadata: Mapping[str, Any]) -> None:
    for name in metadata.keys() - (_requested(models, metadata) if is_routing() else set()):
        raise TypeError(
            f"fit got {name!r}, which no estimator has requested; turn on scikit-learn's metadata "
            "routing, and call set_fit_request on the estimator that takes it"
        )


def _requested(models: Iterable[tuple[str, Any]], names: Iterable[str]) -> set[str]:
    return {name for _, model in models for name in routing_of(model).consumes("fit", names)}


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
