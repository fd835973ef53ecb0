"""The user's own estimators: their names and their checks."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sklearn.base import is_classifier
from sklearn.utils import get_tags

from ensel._training.outputs import gives_margins

Named = list[tuple[str, Any]]

_SCORES = ("predict_proba", "decision_function")


def named(estimators: Any) -> Named:
    """Return (name, estimator) pairs, or none for what is no collection. It never raises."""
    if isinstance(estimators, Mapping):
        return list(estimators.items())
    if not isinstance(estimators, list | tuple):
        return []
    if all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in estimators):
        return [(name, estimator) for name, estimator in estimators]
    kinds = [type(estimator).__name__.lower() for estimator in estimators]
    totals, so_far, pairs = Counter(kinds), Counter[str](), []
    for kind, estimator in zip(kinds, estimators, strict=True):
        so_far[kind] += 1
        pairs.append((kind if totals[kind] == 1 else f"{kind}-{so_far[kind]}", estimator))
    return pairs


def check_model(label: str, model: Any, task: str, is_prefit: bool = False) -> None:
    """Refuse a model that cannot serve as a "classifier" or a "regressor"."""
    if not is_estimator(model) or get_tags(model).estimator_type != task:
        raise TypeError(f"{label} must be a scikit-learn {task}; got {model!r}")
    if get_tags(model).input_tags.pairwise and not is_prefit:
        raise ValueError(
            f"{label} takes a precomputed kernel or distances, which cannot be split by row; "
            "fit it yourself and use cv='prefit' in ensel.sklearn"
        )
    if not is_classifier(model) or not gives_margins(model):
        return
    if not hasattr(model, "decision_function"):
        # A meta-estimator may learn only by fitting which of its class's methods it has.
        if is_prefit or not any(hasattr(type(model), method) for method in _SCORES):
            raise TypeError(f"{label} needs {' or '.join(_SCORES)}; {model!r} has neither")
        return
    for key, value in model.get_params().items():
        if key.endswith("decision_function_shape") and value == "ovo":
            raise ValueError(f"{label} scores pairs of classes; set {key}='ovr'")


def is_estimator(model: Any) -> bool:
    """Whether this is an instance that follows scikit-learn's conventions."""
    return hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
