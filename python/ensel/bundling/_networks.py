"""GMDH and polynomial networks: layers of small polynomials, chosen on held-out rows."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ensel._inputs.arguments import Floats, check_count
from ensel.bundling._formula import as_text, in_raw_units
from ensel.bundling._nodes import Integers, evaluate, fit_nodes, term_powers
from ensel.bundling._sample import read_new_rows, read_sample, standardise
from ensel.bundling._settings import check_positive, check_share, check_size, new_generator

MAX_TRIPLES = 1000
# The best of many nodes nearly always gains a little by chance, so a layer must gain this share.
MIN_GAIN = 0.02
ROUNDING_ERROR = 1e-12  # As a share of the target's variance.

_Fit = Callable[[Integers], tuple[Floats, Floats]]


class _Network(RegressorMixin, BaseEstimator, ABC):
    """Variables are numbered: the features, then each layer's nodes, best first."""

    _degree: ClassVar[int]
    _rereads_features: ClassVar[bool]

    def __init__(
        self,
        *,
        n_nodes: int = 8,
        max_layers: int = 8,
        validation_fraction: float = 0.3,
        random_state: Any = 0,
    ) -> None:
        self.n_nodes = n_nodes
        self.max_layers = max_layers
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    @abstractmethod
    def _groups(self, variables: list[int], fit: _Fit) -> Integers:
        """Return the inputs of each node that a layer tries."""

    def _penalty(self) -> float | None:
        return None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add layers until the best node's error on the held-out rows stops falling."""
        n_nodes, penalty = check_size("n_nodes", self.n_nodes), self._penalty()
        max_layers = check_size("max_layers", self.max_layers)
        fraction = check_share("validation_fraction", self.validation_fraction)
        sample = read_sample(self, X, y, sample_weight).standard()
        if len(sample) < 2:
            raise ValueError("sample_weight leaves 1 sample, but one is needed for each split")
        sample = sample.take(new_generator(self.random_state).permutation(len(sample)))
        n_fitted = max(min(round((1 - fraction) * len(sample)), len(sample) - 1), 1)
        features, centres, scales = sample.standardised()
        target, y_centre, y_scale = standardise(sample.y, sample.weights)

        values = np.ascontiguousarray(features.T)

        def fit(groups: Integers) -> tuple[Floats, Floats]:
            return fit_nodes(
                values, groups, target, sample.weights, n_fitted, self._degree, penalty
            )

        varying = np.flatnonzero(values.any(axis=1)).tolist() or [0]
        variables, layers = varying, []
        errors: list[float] = []
        for _ in range(max_layers):
            groups = self._groups(variables, fit)
            coefs, node_errors = fit(groups)
            best = _best_nodes(node_errors, n_nodes)
            if errors and not node_errors[best[0]] < errors[-1] * (1 - MIN_GAIN) - ROUNDING_ERROR:
                break
            errors.append(node_errors[best[0]])
            layers.append((groups[best], coefs[best]))
            variables = list(range(len(values), len(values) + len(best)))
            variables += varying if self._rereads_features else []
            # A node that runs wild on held-out rows would overflow in the layers above it.
            outputs = evaluate(values, *layers[-1], self._degree).clip(-1e20, 1e20)
            values = np.vstack([values, outputs])

        self._nodes = _needed_nodes(layers, len(centres), self._degree)
        self._ranges = np.column_stack([values.min(axis=1), values.max(axis=1)])
        # A node estimates the standardised target, so it has the target's units.
        n_made = len(values) - len(centres)
        self._centres = np.append(centres, np.full(n_made, y_centre))
        self._scales = np.append(scales, np.full(n_made, y_scale))
        self.n_layers_, self.validation_errors_ = len(layers), np.array(errors) * y_scale**2
        return self

    def predict(self, X: Any) -> Floats:
        """Return the polynomial's value for each row."""
        rows = read_new_rows(self, X)
        n_features = rows.shape[1]
        values = np.zeros((len(self._centres), len(rows)))
        with np.errstate(over="ignore", invalid="ignore"):
            values[:n_features] = (
                (rows - self._centres[:n_features]) / self._scales[:n_features]
            ).T
            for node, (group, coefs) in self._nodes.items():
                output = evaluate(values, group[None], coefs[None], self._degree)[0]
                # Layers multiply the degree, so each is read only within its training range.
                values[node] = output.clip(*self._ranges[node])
            predictions: Floats = output * self._scales[-1] + self._centres[-1]
        if not (is_finite := np.isfinite(predictions)).all():
            raise ValueError(
                f"X: the polynomial overflows at row {is_finite.argmin()}, which lies far from the "
                "training rows; clip the features to their training range"
            )
        return predictions

    def polynomial(self, feature_names: Sequence[str] | None = None, *, digits: int = 6) -> str:
        """Return the fitted polynomial in Python's notation, in the units of ``X`` and ``y``.

        Parameters
        ----------
        feature_names : sequence of str, optional
            By default the column names given to `fit`, or x0, x1, and so on.
        digits : int, default 6
            The significant digits of each coefficient. Terms cancel, so use 17 to compute with it.

        Returns
        -------
        str
            One line a node: z1, z2, and so on, and lastly y. Each z is held within its training
            range by ``clip``, as in NumPy.
        """
        check_is_fitted(self)
        digits, n_features = check_count("digits", digits, 1, 17), self.n_features_in_
        if feature_names is None:
            feature_names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(n_features)])
        if isinstance(feature_names, str) or len(feature_names) != n_features:
            raise ValueError(f"feature_names must list {n_features} names; got {feature_names!r}")
        names, lines = dict(enumerate(map(str, feature_names))), []
        for count, (node, (group, coefs)) in enumerate(self._nodes.items(), 1):
            name = "y" if count == len(self._nodes) else f"z{count}"
            while name in names.values():
                name += "_"
            names[node] = name
            terms = in_raw_units(
                term_powers(len(group), self._degree),
                coefs,
                self._centres[group],
                self._scales[group],
                self._scales[node],
                self._centres[node],
            )
            text = as_text(terms, [names.get(i, "") for i in group], digits)
            if count < len(self._nodes):
                low, high = self._ranges[node] * self._scales[node] + self._centres[node]
                text = f"clip({text}, {low:.{digits}g}, {high:.{digits}g})"
            lines.append(f"{name} = {text}")
        return "\n".join(lines)


def _best_nodes(errors: Floats, count: int) -> Integers:
    """Return the best nodes, once each: pruning can reduce many groups to the same polynomial."""
    order = errors.argsort(kind="stable")
    is_new = np.append(True, errors[order[1:]] > errors[order[:-1]] * (1 + 1e-9))
    best: Integers = order[is_new][:count]
    return best


def _needed_nodes(
    layers: list[tuple[Integers, Floats]], n_features: int, degree: int
) -> dict[int, tuple[Integers, Floats]]:
    """Return the last layer's best node and those that it reads, by number, in order."""
    nodes = dict(enumerate((n for layer in layers for n in zip(*layer, strict=True)), n_features))
    needed = {n_features + len(nodes) - len(layers[-1][0])}
    for node, (group, coefs) in reversed(nodes.items()):
        if node in needed:
            needed.update(group[term_powers(len(group), degree)[coefs != 0].any(axis=0)].tolist())
    return {node: nodes[node] for node in nodes if node in needed}


def _combinations(variables: list[int], size: int) -> Integers:
    return np.array(list(itertools.combinations(variables, min(size, len(variables)))))


class GMDHRegressor(_Network):
    """The group method of data handling: layers of quadratics in two inputs.

    A layer fits a quadratic to every pair of its inputs on one split, and scores it on the other.
    The best nodes are the next layer's inputs.

    Parameters
    ----------
    n_nodes : int, default 8
        The nodes that each layer passes on.
    max_layers : int, default 8
        The most layers. Each can double the degree.
    validation_fraction : float, default 0.3
        The share of the rows that scores the nodes.
    random_state : int, Generator, RandomState or None, default 0
        The seed for the split.

    Attributes
    ----------
    n_layers_ : int
        The layers that are kept.
    validation_errors_ : ndarray
        The mean squared error of each one's best node. Those rows chose it, so it flatters.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> print(GMDHRegressor().fit(X, 1 + 2 * X[:, 0] - X[:, 0] * X[:, 3]).polynomial())
    y = 1 + 2*x0 - x0*x3
    """

    _degree = 2
    _rereads_features = False

    def _groups(self, variables: list[int], fit: _Fit) -> Integers:
        return _combinations(variables, 2)


class PolynomialNetworkRegressor(_Network):
    """GMDH with cubic nodes of up to three inputs, whose terms are pruned.

    Every layer may read the features, as well as the layer before it.

    Parameters
    ----------
    n_nodes, max_layers, validation_fraction, random_state
        As for `GMDHRegressor`. Each layer can triple the degree.
    penalty : float, default 1
        A term stays if it lowers ``n ln(error)`` by ``penalty * ln(n)``; 1 is the BIC.

    Attributes
    ----------
    n_layers_, validation_errors_
        As for `GMDHRegressor`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 4))
    >>> y = X[:, 1] ** 3 + 5 * X[:, 0] * X[:, 1] * X[:, 3]
    >>> print(PolynomialNetworkRegressor().fit(X, y).polynomial(list("abcd")))
    y = 5*a*b*d + b**3
    """

    _degree = 3
    _rereads_features = True

    def __init__(
        self,
        *,
        n_nodes: int = 8,
        max_layers: int = 4,
        penalty: float = 1.0,
        validation_fraction: float = 0.3,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            n_nodes=n_nodes,
            max_layers=max_layers,
            validation_fraction=validation_fraction,
            random_state=random_state,
        )
        self.penalty = penalty

    def _penalty(self) -> float:
        return check_positive("penalty", self.penalty)

    def _groups(self, variables: list[int], fit: _Fit) -> Integers:
        if math.comb(len(variables), 3) <= MAX_TRIPLES:
            return _combinations(variables, 3)
        pairs = _combinations(variables, 2)
        best = pairs[_best_nodes(fit(pairs)[1], self.n_nodes)].tolist()
        triples = [[*pair, third] for pair in best for third in variables if third not in pair]
        return np.unique(np.sort(triples, axis=1), axis=0)
