"""Which of the weights, groups and other metadata a model's ``fit`` takes, and by what keyword."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ensel._training.candidates import is_estimator

_COMMITTEES = (StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor)


def is_routing() -> bool:
    """Whether scikit-learn's metadata routing is on."""
    return bool(get_config()["enable_metadata_routing"])


def fit_keywords(model: Any, metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords for the model's ``fit``, from what the user gave to ours."""
    if not is_routing():
        keyword = weight_keyword(model) if "sample_weight" in metadata else None
        return {} if keyword is None else {keyword: metadata["sample_weight"]}
    routing = routing_of(model)
    if isinstance(routing, MetadataRequest):
        # A model that has stated no wish gets the weights, as it does without routing.
        wishes = {name: wish for name, wish in routing.fit.requests.items() if wish is not None}
        if has_fit_parameter(model, "sample_weight"):
            wishes.setdefault("sample_weight", True)
        sources = {name: name if wish is True else wish for name, wish in wishes.items()}
        return {name: metadata[source] for name, source in sources.items() if source in metadata}
    wanted = routing.consumes("fit", metadata)
    if has_fit_parameter(model, "sample_weight"):
        wanted |= {"sample_weight"} & metadata.keys()
    return {name: metadata[name] for name in wanted}


def weight_keyword(model: Any) -> str | None:
    """Return the keyword by which ``fit`` takes weights, if it does."""
    if is_routing():
        return next(iter(fit_keywords(model, {"sample_weight": None})), None)
    if has_fit_parameter(model, "sample_weight") or isinstance(model, FrozenEstimator):
        return "sample_weight"
    # Without routing, a fit(**params) may refuse them all. These are known to hand them on.
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        keyword = weight_keyword(last) if is_estimator(last) else None
        return keyword and f"{step}__{keyword}"
    if isinstance(model, _COMMITTEES):
        parts = [part for _, part in model.estimators if is_estimator(part)]
        parts += filter(is_estimator, [getattr(model, "final_estimator", None)])
        return "sample_weight" if set(map(weight_keyword, parts)) == {"sample_weight"} else None
    if isinstance(model, TransformedTargetRegressor):
        return "sample_weight" if model.regressor is None else weight_keyword(model.regressor)
    if _is_search(model) or (isinstance(model, RFE) and not isinstance(model, RFECV)):
        return weight_keyword(model.estimator)
    return None


def loses_weights(model: Any) -> bool:
    """Whether the model is fitted without the weights, and not by its own wish."""
    if weight_keyword(model) is not None:
        return False
    parts = filter(is_estimator, [model, *model.get_params().values()] if is_routing() else [])
    return all(
        routing.fit.requests.get("sample_weight") is None
        for routing in map(routing_of, parts)
        if isinstance(routing, MetadataRequest)
    )


def routing_of(model: Any) -> Any:
    """Return the model's requests, or the router that holds those of its parts."""
    try:
        return get_routing_for_object(model)
    except NotImplementedError:  # AdaBoost has none.
        return get_routing_for_object(None)


def _is_search(model: Any) -> bool:
    return any(kind.__name__ == "BaseSearchCV" for kind in type(model).__mro__)
