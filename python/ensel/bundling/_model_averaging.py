"""Bayesian model averaging over the subsets of a regression's variables."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import RegressorMixin
from sklearn.utils import gen_batches

from ensel._inputs.arguments import Floats
from ensel.bundling._classifiers import TwoClassClassifier, two_columns
from ensel.bundling._intervals import mixture_interval
from ensel.bundling._sample import read_new_rows, standardise
from ensel.bundling._settings import check_share
from ensel.bundling._subset_search import SubsetAveraging
from ensel.bundling._subsets import CoxSubsets, LogisticSubsets
from ensel.bundling._survival import SurvivalModel

BATCH_VALUES = 2**21
NORMAL_FREEDOM = 1e9  # Student's t is then the normal distribution, to about nine digits.


class _WithIntervals(SubsetAveraging, ABC):
    @abstractmethod
    def _information(self, model: int) -> Floats:
        """Return the inverse covariance of a model's standardised coefficients, up to a scale."""

    def _designs(self, X: Any) -> Iterator[Floats]:
        """Yield the standardised rows, led by a column of ones, in batches."""
        rows = (read_new_rows(self, X) - self._centres) / self._scales
        design = np.column_stack([np.ones(len(rows)), rows])
        for batch in gen_batches(len(rows), max(BATCH_VALUES // len(self.models_), 1)):
            yield design[batch]

    def _leverages(self, design: Floats) -> Floats:
        """Return (rows, models): the variance of each linear predictor, up to that scale."""
        leverages = np.empty((len(design), len(self.models_)))
        for model, mask in enumerate(self.models_):
            rows = design[:, np.append(True, mask)].T
            leverages[:, model] = (rows * np.linalg.solve(self._information(model), rows)).sum(0)
        return leverages


class BayesianModelAveragingRegressor(RegressorMixin, _WithIntervals):
    """Linear regressions on subsets of the variables, averaged with weights ``exp(-BIC / 2)``.

    Parameters
    ----------
    window : float or None, default 20
        Occam's window: keep the models within this factor of the best one's weight, or all.
    method : {"auto", "enumerate", "mc3"}, default "auto"
        "enumerate" fits every subset, of up to 24 variables. "mc3" weighs those that a random
        walk proposes. "auto" enumerates up to 20 variables.
    n_steps : int, optional
        The length of the walk; 20,000 if unset.
    max_variables : int, optional
        The most variables in a model. Set it when the variables are nearly as many as the rows,
        since BIC then favours models that fit the noise.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the walk.

    Attributes
    ----------
    inclusion_probabilities_ : ndarray of shape (features,)
        The weight of the models that hold each variable.
    models_ : ndarray of bool, shape (models, features)
        The variables of each model, best first.
    model_weights_, bic_, model_intercepts_ : ndarray of shape (models,)
        Each model's posterior probability, its BIC less that of no variables, and its intercept.
    model_coefs_ : ndarray of shape (models, features)
        Each model's slopes.
    coef_, intercept_
        Their weighted means.
    method_ : str
        The search that was used.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 3))
    >>> model = BayesianModelAveragingRegressor().fit(X, X[:, 1] + rng.normal(size=100))
    >>> model.models_[0].tolist(), model.predict_interval(X).shape
    ([False, True, False], (100, 2))
    """

    _enumerates_up_to = 20
    _can_enumerate = 24

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find and weigh the models. Sample weights are counts of rows."""
        sample, _, subsets = self._read(X, y, sample_weight)
        self._search(subsets)
        _, y_centre, y_scale = standardise(sample.y, sample.weights)
        slopes, unexplained = subsets.coefficients(self.models_)
        self._keep_coefficients(np.column_stack([np.full(len(slopes), y_centre), slopes * y_scale]))
        self._freedoms = subsets.n_rows - 1 - self.models_.sum(axis=1)
        self._noises = y_scale * np.sqrt((unexplained + 1e-30) * subsets.n_rows / self._freedoms)
        self._gram = subsets.n_rows * np.eye(len(subsets.correlations))
        self._gram[1:, 1:] = subsets.n_rows * subsets.correlations[:-1, :-1]
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's weighted mean over the models."""
        return self._mean_score(X)

    def predict_interval(self, X: Any, coverage: float = 0.95) -> Floats:
        """Return (rows, 2): the central interval that holds a new ``y`` with that probability.

        It comes from the mixture of the models' Student's t distributions, so it allows for the
        noise, the coefficients and the choice of variables.
        """
        coverage = check_share("coverage", coverage)
        ends = []
        for design in self._designs(X):
            centres = design @ self._coefs.T
            scales = self._noises * np.sqrt(1 + self._leverages(design))
            ends.append(
                mixture_interval(centres, scales, self._freedoms, self.model_weights_, coverage)
            )
        return np.vstack(ends)

    def _information(self, model: int) -> Floats:
        chosen = np.append(True, self.models_[model])
        information: Floats = self._gram[np.ix_(chosen, chosen)]
        return information


class BayesianModelAveragingClassifier(TwoClassClassifier, _WithIntervals):
    """Logistic regressions on subsets of the variables, averaged with weights ``exp(-BIC / 2)``.

    Parameters
    ----------
    window, method, n_steps, max_variables, random_state
        As for `BayesianModelAveragingRegressor`. Each subset needs a fit of its own, so "auto"
        enumerates up to 12 variables, and "enumerate" takes up to 20.

    Attributes
    ----------
    inclusion_probabilities_, models_, model_weights_, bic_, method_
        As for `BayesianModelAveragingRegressor`.
    model_coefs_, model_intercepts_, coef_, intercept_
        Likewise, for the log-odds. `predict_proba` averages probabilities, not log-odds.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 3))
    >>> y = 2 * X[:, 2] + rng.logistic(size=200) > 0
    >>> BayesianModelAveragingClassifier().fit(X, y).models_[0].tolist()
    [False, False, True]
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find and weigh the models. Sample weights are counts of rows."""
        sample, features, linear = self._read(X, y, sample_weight)
        subsets = LogisticSubsets(features, sample.y, sample.weights, linear)
        self._search(subsets)
        coefs, self._informations = np.zeros((len(self.models_), 1 + subsets.n_variables)), []
        for model, mask in enumerate(self.models_):
            coefs[model, np.append(True, mask)], information, _ = subsets.fit(mask)
            self._informations.append(information)
        self._keep_coefficients(coefs)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's weighted mean over the models, in the order of ``classes_``."""
        means = [expit(design @ self._coefs.T) @ self.model_weights_ for design in self._designs(X)]
        return two_columns(np.minimum(np.concatenate(means), 1))

    def predict_interval(self, X: Any, coverage: float = 0.95) -> Floats:
        """Return (rows, 2): the central credible interval of the positive class's probability.

        It comes from the mixture of the models' normal approximations to the log-odds.
        """
        coverage = check_share("coverage", coverage)
        ends = []
        for design in self._designs(X):
            centres, scales = design @ self._coefs.T, np.sqrt(self._leverages(design))
            freedoms = np.full(len(self.models_), NORMAL_FREEDOM)
            ends.append(mixture_interval(centres, scales, freedoms, self.model_weights_, coverage))
        probabilities: Floats = expit(np.vstack(ends))
        return probabilities

    def _information(self, model: int) -> Floats:
        return self._informations[model]


class BayesianModelAveragingSurvival(SurvivalModel, SubsetAveraging):
    """Cox regressions on subsets of the variables, averaged with weights ``exp(-BIC / 2)``.

    ``y`` is a structured array of (event, time), as in scikit-survival. Ties are Breslow's, and BIC
    counts the events, not the rows.

    Parameters
    ----------
    window, method, n_steps, max_variables, random_state
        As for `BayesianModelAveragingClassifier`.

    Attributes
    ----------
    inclusion_probabilities_, models_, model_weights_, bic_, method_
        As for `BayesianModelAveragingRegressor`.
    model_coefs_, model_intercepts_, coef_, intercept_
        Likewise, for the risk. The intercepts give the mean training row a risk of 0.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 3))
    >>> times = rng.exponential(np.exp(-X[:, 0]))
    >>> y = np.rec.fromarrays([times < 2, times.clip(max=2)], names="event,time")
    >>> BayesianModelAveragingSurvival().fit(X, y).models_[0].tolist()
    [True, False, False]
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find and weigh the models. Sample weights are counts of rows."""
        sample, features, linear = self._read(X, y, sample_weight)
        subsets = CoxSubsets(features, sample.y, sample.weights, linear)
        self._search(subsets)
        coefs = np.zeros((len(self.models_), 1 + subsets.n_variables))
        for model, mask in enumerate(self.models_):
            coefs[model, np.append(False, mask)] = subsets.fit(mask)[0]
        self._keep_coefficients(coefs)
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's risk: the weighted mean of the models' log hazard ratios."""
        return self._mean_score(X)
