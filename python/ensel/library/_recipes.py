"""Recipes: how one fit is made, and how it is read as one model or many.

A recipe sees an encoded matrix, and either standardised targets or the class indices 0, 1, ...,
each of which occurs. Its outputs are values, or one column of probabilities a class.
"""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from ensel._inputs.arguments import Floats
from ensel._pickles import stored
from ensel._training.deadline import Deadline
from ensel._training.folds import fit_clone
from ensel._training.outputs import gives_margins, read_output


@dataclass(frozen=True)
class Limits:
    """What may end a fit early."""

    deadline: Deadline = field(default_factory=Deadline)
    # Returns the fold's held-out X, y and weights, or nothing if there are none.
    held_out: Callable[[], tuple[Any, ...]] = tuple


@stored("ensel.library.Recipe")
@dataclass(frozen=True, eq=False)
class Recipe:
    """One estimator, read as one model. Subclasses read it at each of their rising ``stages``."""

    name: str  # "family/settings"
    estimator: Any
    stages: tuple[int, ...] = (0,)

    stage_name: ClassVar[str | None] = None

    @property
    def names(self) -> list[str]:
        """The name of each stage's model."""
        if self.stage_name is None:
            return [self.name]
        return [f"{self.name},{self.stage_name}={stage}" for stage in self.stages]

    def fit(self, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
        """Return whatever `outputs` needs."""
        return fit_clone(self.estimator, X, y, weights)

    def fit_within(self, X: Any, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        """Fit as `fit` does, or less far if the recipe can stop early."""
        return self.fit(X, y, weights)

    def for_all_rows(self, models: Sequence[Any], growths: Sequence[float]) -> Self:
        """Return the recipe for a refit, on so many times the rows of each of these fold models."""
        return self

    def outputs(self, model: Any, X: Any, stages: Sequence[int]) -> Iterator[Floats]:
        """Yield the predictions at these stages, which are some of the recipe's, in order."""
        if not is_classifier(model):
            yield read_output(model, X, None, False)
        elif gives_margins(model):
            yield softmax(read_output(model, X, model.classes_, True), axis=1)
        else:
            yield read_output(model, X, model.classes_, False)

    def trimmed(self, model: Any, stages: Sequence[int]) -> Any:
        """Return the model without the parts that only other stages need."""
        return model


@stored("ensel.library.UsersOwn")
class UsersOwn(Recipe):
    """An estimator that the user gave. It sees the targets unchanged."""


@stored("ensel.library.Boosting")
class Boosting(Recipe):
    """Any estimator with ``staged_predict_proba`` or, for regression, ``staged_predict``."""

    stage_name = "rounds"

    def outputs(self, model: Any, X: Any, stages: Sequence[int]) -> Iterator[Floats]:
        staged = model.staged_predict_proba if is_classifier(model) else model.staged_predict
        return _at(stages, staged(X))


@stored("ensel.library.Forest")
class Forest(Recipe):
    """A forest, read as the mean of its first trees."""

    stage_name = "trees"

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        return self.fit_within(X, y, weights, Limits())

    def fit_within(self, X: Floats, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        forest = clone(self.estimator).set_params(warm_start=True)

        def extend(size: int) -> bool:
            forest.set_params(n_estimators=size).fit(X, y, weights)
            return True

        limits.deadline.grow(extend, self.estimator.n_estimators)
        return forest.estimators_

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        rows = X.astype(np.float32)
        read = "predict_proba" if is_classifier(self.estimator) else "predict"
        sizes = [min(size, len(model)) for size in stages]
        totals = itertools.accumulate(getattr(tree, read)(rows, False) for tree in model)
        return (total / size for size, total in zip(sizes, _at(sizes, totals), strict=True))

    def trimmed(self, model: Any, stages: Sequence[int]) -> Any:
        return model[: stages[-1]]


@stored("ensel.library.AdaBoost")
class AdaBoost(Forest):
    """Boosted trees, read as each class's share of the weighted vote: the margin, within 0 to 1."""

    stage_name = "rounds"

    def fit_within(self, X: Floats, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        model = fit_clone(self.estimator, X.astype(np.float32, order="F"), y, weights)
        return list(zip(model.estimators_, model.estimator_weights_, strict=False))

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        rows, ballots = X.astype(np.float32), np.eye(model[0][0].n_classes_)
        votes = (
            (say * ballots[tree.tree_.value[:, 0].argmax(axis=1)]).take(tree.apply(rows, False), 0)
            for tree, say in model
        )
        for total in _at(stages, itertools.accumulate(votes)):
            yield total / total.sum(axis=1, keepdims=True)


@stored("ensel.library.NeuralNet")
class NeuralNet(Recipe):
    """A perceptron, of which a copy is kept after some of the epochs."""

    stage_name = "epochs"

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        return self.fit_within(X, y, weights, Limits())

    def fit_within(self, X: Floats, y: NDArray[Any], weights: Floats | None, limits: Limits) -> Any:
        net = clone(self.estimator)
        # With a number for a seed, every epoch would shuffle the rows alike.
        net.set_params(
            random_state=np.random.RandomState(net.random_state),
            batch_size=int(np.clip(len(y) // 8, 1, 200)),
        )
        classes = {"classes": np.unique(y)} if is_classifier(net) else {}
        copies: dict[int, Any] = {}
        for epoch in range(1, self.stages[-1] + 1):
            net.partial_fit(X, y, sample_weight=weights, **classes)
            if len(net.loss_curve_) < epoch:  # scikit-learn swallows Ctrl-C here.
                raise KeyboardInterrupt
            is_late = limits.deadline.seconds_left <= 0
            if epoch in self.stages or is_late:
                kept = copy.copy(net)
                kept.coefs_, kept.intercepts_ = copy.deepcopy((net.coefs_, net.intercepts_))
                kept._optimizer = kept._best_coefs = kept._best_intercepts = None
                copies |= {stage: kept for stage in self.stages if stage >= epoch}
            if is_late:
                break
        return copies

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        for epoch in stages:
            yield from super().outputs(model[epoch], X, stages)

    def trimmed(self, model: Any, stages: Sequence[int]) -> Any:
        return {epoch: model[epoch] for epoch in stages}


@stored("ensel.library.Neighbours")
@dataclass(frozen=True, eq=False)
class Neighbours(Recipe):
    """One search for the most neighbours, read for each k.

    Each column is stretched by its importance to ``estimator``, to the given ``power``.
    """

    power: float = 0
    by_distance: bool = False

    stage_name = "k"

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        stretch = np.ones(X.shape[1])
        if self.power > 0:
            stretch = super().fit(X, y, weights).feature_importances_ ** self.power
        search = NearestNeighbors(n_neighbors=min(self.stages[-1], len(y)), algorithm="brute")
        targets = np.eye(y.max() + 1)[y] if is_classifier(self.estimator) else y
        counts = np.ones(len(y)) if weights is None else weights
        return search.fit(X * stretch), stretch, targets, counts

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        search, stretch, targets, counts = model
        distances, nearest = search.kneighbors(X * stretch)
        says = counts[nearest]
        if self.by_distance:
            says /= distances + 1e-3 * (np.linalg.norm(stretch) or 1)
        terms = (say * targets[rows].T for say, rows in zip(says.T, nearest.T, strict=True))
        totals = _at(stages, itertools.accumulate(terms))
        for total, mass in zip(totals, _at(stages, itertools.accumulate(says.T)), strict=True):
            yield (total / mass).T


@stored("ensel.library.SupportVectors")
class SupportVectors(Recipe):
    """A kernel machine. Its time grows with the square of the rows, so it takes a sample."""

    max_rows = 5000

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        rows = np.random.default_rng(0).permutation(len(y))[: self.max_rows]
        if is_classifier(self.estimator):
            rows = np.union1d(rows, np.unique(y, return_index=True)[1])
        # Not gamma="scale" itself, but a multiple of what it would be for centred columns.
        gamma = self.estimator.gamma / (X.var(axis=0).sum() or 1)
        machine = clone(self.estimator).set_params(gamma=gamma)
        return fit_clone(machine, X[rows], y[rows], None if weights is None else weights[rows])

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        if len(model.dual_coef_) > 1 or len(model.support_) == 0:
            yield from super().outputs(model, X, stages)
            return
        # Matrix products give libsvm's margins several times faster than libsvm does.
        settings = {key: getattr(model, key) for key in ("gamma", "degree", "coef0")}
        margins = np.full(len(X), model.intercept_[0])
        for rows in gen_batches(len(X), 512):
            kernel = pairwise_kernels(
                X[rows], model.support_vectors_, model.kernel, filter_params=True, **settings
            )
            margins[rows] += kernel @ model.dual_coef_[0]
        yield softmax(np.outer(margins, [-1, 1]), axis=1) if is_classifier(model) else margins


@stored("ensel.library.FewColumns")
class FewColumns(Recipe):
    """A model that searches among columns, given only those that matter most to extra trees.

    New values are held within the training range, outside which a polynomial runs wild.
    """

    max_columns = 12

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        judge = ExtraTreesRegressor(8, min_samples_leaf=5, max_features=0.3, random_state=0)
        importances = judge.fit(X, y, weights).feature_importances_
        columns = np.argsort(-importances, kind="stable")[: self.max_columns]
        few = X[:, columns]
        return super().fit(few, y, weights), columns, few.min(axis=0), few.max(axis=0)

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        fitted, columns, low, high = model
        return super().outputs(fitted, X[:, columns].clip(low, high), stages)


@stored("ensel.library.BinnedRegression")
class BinnedRegression(Recipe):
    """Regression by a classifier: the mean target of each quantile bin, weighed by its odds."""

    n_bins = 8

    def fit(self, X: Floats, y: NDArray[Any], weights: Floats | None) -> Any:
        edges = np.quantile(y, np.linspace(0, 1, self.n_bins + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, y), return_inverse=True)[1]
        counts = np.ones(len(y)) if weights is None else weights
        means = np.bincount(bins, counts * y) / np.bincount(bins, counts)
        return super().fit(X, bins, weights), means

    def outputs(self, model: Any, X: Floats, stages: Sequence[int]) -> Iterator[Floats]:
        classifier, means = model
        yield classifier.predict_proba(X) @ means


def _at(stages: Sequence[int], sequence: Iterable[Floats]) -> Iterator[Floats]:
    """Yield the items at these places, counted from 1; the last item serves for any beyond it."""
    items, place = iter(sequence), 1
    item = next(items)
    for stage in stages:
        for later in itertools.islice(items, stage - place):
            item = later
        place = stage
        yield item
