"""The average over networks, against listing them all."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ensel.bundling import GraphicalModelAveragingClassifier

N_VALUES, N_CLASSES = (2, 3, 4, 2), 3


def problem(n_rows):
    rng = np.random.default_rng(0)
    y = rng.integers(N_CLASSES, size=n_rows)
    copied = rng.random((n_rows, 4)) < [0.7, 0.4, 0.3, 0]
    return np.where(copied, y[:, None], rng.integers(12, size=(n_rows, 4))) % N_VALUES * 1.0, y


def chance(row, label, X, y, arcs, alpha):
    """Return one network's probability of a labelled row, having seen X and y."""
    product = (np.sum(y == label) + alpha) / (len(y) + N_CLASSES * alpha)
    for value, column, arc, size in zip(row, X.T, arcs, N_VALUES, strict=True):
        if not np.isnan(value):
            peers = column[~np.isnan(column) & ((y == label) | (not arc))]
            product *= (np.sum(peers == value) + alpha) / (len(peers) + size * alpha)
    return product


@pytest.mark.parametrize(("alpha", "missing"), [(1, 0), (0.3, 0.2)])
def test_the_average_is_that_of_every_network(alpha, missing):
    X, y = problem(45)
    X[np.random.default_rng(1).random(X.shape) < missing] = np.nan
    X, y, new = X[:40], y[:40], X[40:]
    networks = list(itertools.product([False, True], repeat=4))
    # A marginal likelihood is the product of each row's probability given those before it.
    evidence = np.array(
        [
            np.prod([chance(X[i], y[i], X[:i], y[:i], arcs, alpha) for i in range(len(y))])
            for arcs in networks
        ]
    )
    chances = [[[chance(r, c, X, y, a, alpha) for a in networks] for c in range(3)] for r in new]
    joint = chances @ evidence

    model = GraphicalModelAveragingClassifier(alpha=alpha).fit(X, y)
    assert_allclose(model.inclusion_probabilities_, evidence @ networks / evidence.sum())
    assert_allclose(model.predict_proba(new), joint / joint.sum(axis=1, keepdims=True))


def test_many_rows_settle_which_columns_matter():
    model = GraphicalModelAveragingClassifier().fit(*problem(20_000))
    assert_allclose(model.inclusion_probabilities_, [1, 1, 1, 0], atol=0.01)


def test_an_unseen_category_or_an_empty_column_says_nothing():
    X, y = problem(60)
    expected = GraphicalModelAveragingClassifier().fit(X[:, 1:], y).predict_proba(X[:, 1:])
    new = np.column_stack([np.resize([-1, 0.5, 7], 60), X[:, 1:]])
    empty = np.column_stack([np.full(60, np.nan), X[:, 1:]])
    for rows in (X, empty):
        model = GraphicalModelAveragingClassifier().fit(rows, y)
        assert_allclose(model.predict_proba(new), expected)


def test_a_continuous_column_is_named():
    X, y = problem(200)
    frame = pd.DataFrame({"sex": X[:, 0], "income": np.linspace(0, 1, 200)})
    with pytest.warns(UserWarning, match="column 'income' has 200 values in 200 rows"):
        GraphicalModelAveragingClassifier().fit(frame, y)
