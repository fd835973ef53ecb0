"""Bayesian model averaging over the networks in which the class is a parent of some columns.

A network's marginal likelihood is a product with one factor a column, and that factor depends only
on whether the column has its arc. So the arcs are independent in the posterior, and the sum over
all networks is a product of sums of two terms (Dash and Cooper).
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, gammaln, softmax
from sklearn.base import BaseEstimator

from ensel._inputs.arguments import Floats
from ensel._output.warnings import warn
from ensel.bundling._classifiers import Classifier
from ensel.bundling._sample import read_new_rows, read_sample
from ensel.bundling._settings import check_positive

# A column is taken for continuous if it has more values than this, and under two rows a value.
MANY_VALUES = 50


class GraphicalModelAveragingClassifier(Classifier, BaseEstimator):
    """Naive Bayes on every subset of the discrete columns, averaged exactly by their evidence.

    Each distinct number in a column is a category. NaN, or a category that `fit` did not see, says
    nothing about the class.

    Parameters
    ----------
    alpha : float, default 1
        The Dirichlet prior's count for each class, and for each category in each distribution.

    Attributes
    ----------
    inclusion_probabilities_ : ndarray of shape (features,)
        The weight of the networks in which each column depends on the class.
    categories_ : list of ndarray
        Each column's values, sorted.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10
    >>> model = GraphicalModelAveragingClassifier().fit(X, list("aabb") * 10)
    >>> model.inclusion_probabilities_.round(2).tolist(), model.predict([[1, 0]]).tolist()
    ([1.0, 0.27], ['b'])
    """

    def __init__(self, *, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Count the categories, and weigh each column's arc. Sample weights are counts of rows."""
        alpha = check_positive("alpha", self.alpha)
        sample = read_sample(self, X, y, sample_weight)
        n_classes = len(self.classes_)
        self._log_prior = np.log(np.bincount(sample.y, sample.weights, n_classes) + alpha)
        self.categories_, self._log_factors, inclusions = [], [], []
        for place, column in enumerate(sample.X.T):
            known = ~np.isnan(column) & (sample.weights > 0)
            categories, codes = np.unique(column[known], return_inverse=True)
            if len(categories) > max(MANY_VALUES, len(codes) / 2):
                name = (
                    self.feature_names_in_[place] if hasattr(self, "feature_names_in_") else place
                )
                warn(
                    f"X: column {name!r} has {len(categories):,} values in {len(codes):,} rows, "
                    "and each is taken for a category; bin it with KBinsDiscretizer, or drop it"
                )
            counts = np.zeros((len(categories), n_classes))
            np.add.at(counts, (codes, sample.y[known]), sample.weights[known])
            inclusion, factors = _average_over_arc(counts, alpha)
            self.categories_.append(categories)
            self._log_factors.append(np.log(factors))
            inclusions.append(inclusion)
        self.inclusion_probabilities_ = np.array(inclusions)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities, in the order of ``classes_``."""
        rows = read_new_rows(self, X)
        logs = np.tile(self._log_prior, (len(rows), 1))
        for column, values, factors in zip(
            rows.T, self.categories_, self._log_factors, strict=True
        ):
            seen = np.isin(column, values)
            logs[seen] += factors[values.searchsorted(column[seen])]
        probabilities: Floats = softmax(logs, axis=1)
        return probabilities

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def _average_over_arc(counts: Floats, alpha: float) -> tuple[float, Floats]:
    """Return the arc's probability, and P(category | class), from (categories, classes) counts."""
    if len(counts) == 0:
        return 0.5, counts
    with_arc, by_class = _dirichlet(counts, alpha)
    without_arc, pooled = _dirichlet(counts.sum(axis=1, keepdims=True), alpha)
    inclusion = float(expit(with_arc - without_arc))
    return inclusion, inclusion * by_class + (1 - inclusion) * pooled


def _dirichlet(counts: Floats, alpha: float) -> tuple[float, Floats]:
    """Return the log marginal likelihood and the posterior means; a column is a distribution."""
    cells, totals = counts + alpha, counts.sum(axis=0) + len(counts) * alpha
    evidence = np.sum(gammaln(cells) - gammaln(alpha))
    evidence -= np.sum(gammaln(totals) - gammaln(len(counts) * alpha))
    return float(evidence), cells / totals
