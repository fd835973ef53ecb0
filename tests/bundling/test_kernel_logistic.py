"""The SVM trained by likelihood, against the conditions of its optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics.pairwise import rbf_kernel

from ensel.bundling import KernelLogisticClassifier


def rings(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    chances = expit(3 - 2 * (X**2).sum(axis=1))
    return X, (rng.random(n_rows) < chances).astype(int), chances


@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_every_row_it_is_exact_kernel_logistic_regression(n_classes):
    X, y, _ = rings(80)
    y += (X[:, 0] > 0) * (n_classes - 2)
    weights = np.random.default_rng(1).uniform(0.5, 2, 80)
    model = KernelLogisticClassifier(C=3, relative_gamma=2).fit(X, y, weights)

    # At the optimum, each row's kernel has C times its weighted residual for a coefficient.
    duals = 3 * weights[:, None] * (np.eye(n_classes)[y] - model.predict_proba(X))
    duals /= 2 if n_classes == 2 else 1
    gamma = 2 / np.cov(X.T, aweights=weights, bias=True).trace()
    new = rings(20, seed=2)[0]
    scores = rbf_kernel(new, X, gamma) @ duals
    intercepts = np.mean(np.log(model.predict_proba(new)) - scores, axis=0)
    assert_allclose(duals.sum(axis=0), 0, atol=1e-3)
    assert_allclose(model.predict_proba(new), softmax(scores + intercepts, axis=1), atol=1e-3)


def test_a_few_components_give_the_true_probabilities_without_calibration():
    X, y, chances = rings(3000)
    model = KernelLogisticClassifier(n_components=40).fit(X[:1500], y[:1500])
    assert np.abs(model.predict_proba(X[1500:])[:, 1] - chances[1500:]).mean() < 0.04


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_the_unit_and_the_origin_do_not_matter(unit, offset):
    X, y, _ = rings(60)
    plain, moved = (
        KernelLogisticClassifier().fit(x, y).predict_proba(x) for x in (X, X * unit + offset)
    )
    assert_allclose(moved, plain, atol=1e-4)


def test_a_class_without_weight_keeps_its_column():
    X, y, _ = rings(60)
    labels = np.append(1, 2 * y[1:])
    found = KernelLogisticClassifier().fit(X, labels, labels != 1).predict_proba(X)
    expected = KernelLogisticClassifier().fit(X[1:], y[1:]).predict_proba(X)
    assert_allclose(found, np.insert(expected, 1, 0, axis=1))
