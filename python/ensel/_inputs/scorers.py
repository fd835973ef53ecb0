"""scikit-learn's scoring names, scorers and functions, and ensel's functions, as a metric.

Each becomes the built-in metric that is the same function, or else is called as it is.
scikit-learn is imported only to look up a name that has no built-in.
"""

import functools
import importlib
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensel._core import metric as native
from ensel._inputs.arguments import Floats
from ensel._pickles import stored


class BuiltIn(NamedTuple):
    name: str
    options: dict[str, Any]


@stored("ensel.Scorer")
@dataclass(frozen=True)
class Scorer:
    """A function of scikit-learn's kind, with what it is to be given."""

    function: Callable[..., Any]
    keywords: dict[str, Any]
    greater_is_better: bool
    wants_decisions: bool  # What an estimator's predict gives, and not its probabilities.

    @property
    def task(self) -> str | None:
        module = getattr(self.function, "__module__", None)
        return "regression" if module == "sklearn.metrics._regression" else None

    def bound(self, y: NDArray[Any], classes: NDArray[Any] | None) -> Callable[..., Any]:
        """Return it as a function of ``y`` and a blend."""
        has_many_labels = self.task is None and y.ndim == 2 and np.isin(y, (0, 1)).all()

        def response(blended: Floats) -> NDArray[Any]:
            if classes is None:
                return (blended >= 0.5) * 1 if has_many_labels and self.wants_decisions else blended
            if self.wants_decisions:
                called = (blended >= 0.5) * 1 if blended.ndim == 1 else blended.argmax(axis=1)
                return np.asarray(classes[called])
            is_turned = blended.ndim == 1 and self.keywords.get("pos_label") == classes[0]
            return 1 - blended if is_turned else blended

        @functools.wraps(self.function)
        def score(y: NDArray[Any], blended: Floats, **of_rows: Any) -> Any:
            return self.function(y, response(blended), **self.keywords, **of_rows)

        return score


_BINARY = {"average": "binary"}
# Each function's built-in metric, with the options that give scikit-learn's defaults.
_OF_DECISIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "accuracy_score": ("accuracy", {}),
    "balanced_accuracy_score": ("balanced_accuracy", {}),
    "f1_score": ("f1", _BINARY),
    "fbeta_score": ("f1", _BINARY),
    "matthews_corrcoef": ("mcc", {}),
    "mean_absolute_error": ("mae", {}),
    "mean_absolute_percentage_error": ("mape", {}),
    "mean_gamma_deviance": ("tweedie_deviance", {"power": 2}),
    "mean_pinball_loss": ("pinball", {}),
    "mean_poisson_deviance": ("tweedie_deviance", {"power": 1}),
    "mean_squared_error": ("mse", {}),
    "mean_tweedie_deviance": ("tweedie_deviance", {}),
    "median_absolute_error": ("median_absolute_error", {}),
    "precision_score": ("precision", _BINARY),
    "r2_score": ("r2", {}),
    "recall_score": ("recall", _BINARY),
    "root_mean_squared_error": ("rmse", {}),
    "root_mean_squared_log_error": ("rmsle", {}),
}
_OF_SCORES: dict[str, tuple[str, dict[str, Any]]] = {
    "average_precision_score": ("average_precision", {}),
    "brier_score_loss": ("brier", {}),
    "log_loss": ("log_loss", {"eps": 2.0**-52}),
    "roc_auc_score": ("roc_auc", {}),
    "top_k_accuracy_score": ("top_k_accuracy", {}),
}
_SAME = _OF_DECISIONS | _OF_SCORES
_RENAMED = {"alpha": "quantiles"}
# Keywords that ask for what the built-in metric does anyway.
_IMPLIED = [
    ("multi_class", "ovr"),
    ("multioutput", "uniform_average"),
    ("pos_label", None),
    ("zero_division", 0),
    ("zero_division", "warn"),
]


def is_scorer(given: Any) -> bool:
    """Tell whether an object came from ``make_scorer`` or ``get_scorer``."""
    return hasattr(given, "_score_func") and hasattr(given, "_sign")


def resolve_name(name: str) -> BuiltIn | Scorer | None:
    """Return what one of scikit-learn's scoring names, or a function's name, stands for."""
    parts = re.fullmatch(r"(?:neg_)?(.*?)(?:_(macro|micro|weighted|samples))?", name, re.DOTALL)
    assert parts is not None
    stem = "roc_auc" if parts[1] == "roc_auc_ovr" else parts[1]
    keywords = {"average": parts[2]} if parts[2] else {}
    function = next((f for f in (stem, f"{stem}_score", f"{stem}_loss") if f in _SAME), None)
    same = _same_as(function, keywords) if function else None
    if same is not None and not (name.startswith("neg_") and _is_gain(same)):
        return same
    metrics = importlib.import_module("sklearn.metrics")
    known = next((n for n in (name, f"neg_{name}") if n in metrics.get_scorer_names()), None)
    return resolve_object(metrics.get_scorer(known)) if known else None


def resolve_object(given: Any) -> BuiltIn | Scorer | None:
    """Return what a scorer or a known function stands for; None for any other object."""
    function, keywords = (given._score_func, given._kwargs) if is_scorer(given) else (given, {})
    if isinstance(function, functools.partial) and not function.args:
        keywords = function.keywords | keywords
        function = function.func
    module, name = getattr(function, "__module__", None) or "", getattr(function, "__name__", "")
    if module == "ensel.metrics":
        own = BuiltIn(name, keywords)
        if not is_scorer(given) or (given._sign > 0) == _is_gain(BuiltIn(name, {})):
            return own
    is_theirs = module.startswith("sklearn.metrics.")
    same = _same_as(name, keywords) if is_theirs else None
    if is_scorer(given):
        scorer = Scorer(function, keywords, given._sign > 0, given._response_method == "predict")
        fits = same is not None and scorer.greater_is_better == _is_gain(same)
        return same if fits and scorer.wants_decisions != (name in _OF_SCORES) else scorer
    if (
        same is not None
        or not is_theirs
        or not re.search("_(score|loss|error|deviance|corrcoef)$", name)
    ):
        return same
    second = list(inspect.signature(function).parameters)[1]
    wants_decisions = "log_loss" not in name and not re.search("score|prob|decision", second)
    is_gain = name.endswith(("_score", "_corrcoef"))
    return Scorer(function, keywords, is_gain, wants_decisions)


def _same_as(function: str, keywords: dict[str, Any]) -> BuiltIn | None:
    if function == "cohen_kappa_score" and keywords == {"weights": "quadratic"}:
        return BuiltIn("quadratic_kappa", {})
    if function not in _SAME:
        return None
    name, defaults = _SAME[function]
    implied = [*_IMPLIED, ("average", "macro")] if function in _OF_SCORES else _IMPLIED
    if not all(value is None or np.isscalar(value) for value in keywords.values()):
        return None
    options = {_RENAMED.get(k, k): v for k, v in keywords.items() if (k, v) not in implied}
    try:
        native.Metric(name, defaults | options)
    except (TypeError, ValueError):
        return None
    return BuiltIn(name, defaults | options)


def _is_gain(metric: BuiltIn) -> bool:
    return native.Metric(metric.name, {}).greater_is_better
