"""The estimator of which a bundle fits many copies."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import clone
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags

from ensel._inputs.arguments import Floats
from ensel._inputs.splits import Rows
from ensel._training.folds import fit_clone
from ensel._training.metadata import weight_keyword
from ensel.bundling._sample import Sample, read_sample
from ensel.bundling._settings import new_generator


class BaseLearner:
    """Fits copies of an estimator, each with a seed of its own."""

    def __init__(self, estimator: Any, kind: str, random_state: Any) -> None:
        if _kind_of(estimator) != kind:
            raise TypeError(
                f"estimator must be a scikit-learn {kind}, such as DecisionTree{kind.title()}(); "
                f"got {estimator!r}"
            )
        self.estimator = clone(estimator)
        self.rng = new_generator(random_state)
        self._seeds = [key for key in estimator.get_params() if key.endswith("random_state")]

    def fit(self, X: Any, y: NDArray[Any], weights: Floats | None = None) -> Any:
        """Return a fitted copy."""
        if weights is not None and weight_keyword(self.estimator) is None:
            raise TypeError(
                f"estimator must take sample_weight, since the rows are weighted, but "
                f"{type(self.estimator).__name__} does not; use another, such as a tree"
            )
        if self._seeds:
            self.estimator.set_params(**{key: int(self.rng.integers(2**31)) for key in self._seeds})
        return fit_clone(self.estimator, X, y, weights)

    def fit_sample(self, sample: Sample) -> Any:
        """Return a copy fitted to the sample, which needs no weights if they are all 1."""
        return self.fit(sample.X, sample.y, None if (sample.weights == 1).all() else sample.weights)

    def number_classes(self, classes: NDArray[Any]) -> None:
        """Key the estimator's class weights by the class indices that it will be fitted to."""
        indices = {label: index for index, label in enumerate(classes.tolist())}
        for key, weights in self.estimator.get_params().items():
            if key.endswith("class_weight") and isinstance(weights, dict):
                if not weights.keys() <= indices.keys():
                    raise ValueError(
                        f"estimator's {key} has the keys {list(weights)}, but the classes in y "
                        f"are {list(indices)}; key it by those"
                    )
                self.estimator.set_params(**{key: {indices[c]: w for c, w in weights.items()}})

    def bootstrap(self, weights: Floats) -> Rows:
        """Draw as many rows as there are weights, with replacement and in proportion to them."""
        return self.rng.choice(len(weights), len(weights), p=weights / weights.sum())


class Bundle(MetaEstimatorMixin, BaseEstimator):
    """An estimator made of copies of its ``estimator``, which is a tree by default."""

    _base_kind: ClassVar[str]
    _default_depth: ClassVar[int | None] = None

    def _base(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        tree = DecisionTreeClassifier if self._base_kind == "classifier" else DecisionTreeRegressor
        return tree(max_depth=self._default_depth)

    def _read(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[BaseLearner, Sample]:
        """Check the estimator and the arguments of ``fit``."""
        learner = BaseLearner(self._base(), self._base_kind, self.random_state)
        sample = read_sample(self, X, y, sample_weight)
        if self._base_kind == "classifier":
            learner.number_classes(self.classes_)
        return learner, sample

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if _kind_of(base := self._base()) is not None:
            tags.input_tags.allow_nan = get_tags(base).input_tags.allow_nan
        return tags


def votes(model: Any, X: Floats, n_classes: int) -> Floats:
    """Return one column a class: 1 for the class that the model predicts, and 0 for the rest."""
    return np.asarray(model.predict(X)[:, None] == np.arange(n_classes), np.float64)


def probabilities(model: Any, X: Floats, n_classes: int) -> Floats:
    """Return one column a class, seen by the model or not; votes if it has no probabilities."""
    if not hasattr(model, "predict_proba"):
        return votes(model, X, n_classes)
    columns = np.zeros((len(X), n_classes))
    columns[:, model.classes_] = model.predict_proba(X)
    return columns


def _kind_of(estimator: Any) -> str | None:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        return None
    kind: str | None = get_tags(estimator).estimator_type
    return kind
