"""GMDH and polynomial networks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from ensel.bundling import GMDHRegressor, PolynomialNetworkRegressor
from ensel.bundling._nodes import SHRINKAGE, fit_nodes, term_powers

X = np.random.default_rng(0).uniform(1, 4, (300, 5))


def test_gmdh_recovers_a_known_polynomial():
    a, b = X[:, 1], X[:, 4]
    model = GMDHRegressor().fit(X, 3 - 2 * a + 0.5 * a * b + 7 * b**2)
    assert model.polynomial() == "y = 3 - 2*x1 + 0.5*x1*x4 + 7*x4**2"
    assert model.n_layers_ == 1
    assert model.predict([[0, 10, 0, 0, -10]]) == pytest.approx(633)


def test_layers_reach_what_one_quadratic_cannot():
    y = (X[:, 0] * X[:, 1] - X[:, 2]) ** 2
    one, many = (GMDHRegressor(max_layers=n).fit(X[:200], y[:200]) for n in (1, 8))
    assert (np.diff(many.validation_errors_) < 0).all()
    assert 1 - many.score(X[200:], y[200:]) < (1 - one.score(X[200:], y[200:])) / 5


@pytest.mark.parametrize("seed", range(5))
def test_deep_layers_do_not_run_wild_on_new_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1200, 5))
    y = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3] + rng.normal(scale=0.5, size=1200)
    assert GMDHRegressor().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.7


def test_a_network_recovers_a_cubic_and_names_its_columns():
    frame = pd.DataFrame(X, columns=list("vwxyz"))
    model = PolynomialNetworkRegressor().fit(frame, frame.eval("2 + v*x*y - 3*y**3"))
    assert model.polynomial() == "y_ = 2 + v*x*y - 3*y**3"


def test_many_features_are_searched_by_extending_the_best_pairs():
    X = np.random.default_rng(0).uniform(1, 4, (150, 25))
    model = PolynomialNetworkRegressor(max_layers=1).fit(X, X[:, 3] * X[:, 11] * X[:, 24])
    assert model.polynomial() == "y = x3*x11*x24"


def test_the_penalty_prunes_terms_that_fit_noise():
    y = 4 * X[:, 2] + np.random.default_rng(1).normal(size=len(X))
    light, heavy = (
        PolynomialNetworkRegressor(penalty=penalty, max_layers=1).fit(X, y).polynomial().count("x")
        for penalty in (0.01, 3)
    )
    assert heavy == 1
    assert light > 10


@pytest.mark.parametrize("kind", [GMDHRegressor, PolynomialNetworkRegressor])
def test_the_printed_polynomial_is_the_model(kind):
    X, y = make_friedman1(200, n_features=5, noise=0.5, random_state=0)
    model = kind(max_layers=3, n_nodes=4).fit(X, y)
    X = X * 1.4 - 0.2
    values = dict(zip("abcde", X.T, strict=True), clip=np.clip)
    exec(model.polynomial(list("abcde"), digits=17), values)
    assert model.n_layers_ > 1
    np.testing.assert_allclose(values["y"], model.predict(X), atol=1e-6)


def test_no_node_is_kept_twice():
    X, y = make_friedman1(200, noise=1, random_state=0)
    lines = PolynomialNetworkRegressor().fit(X, y).polynomial().splitlines()
    assert len({line.partition(" = ")[2] for line in lines}) == len(lines) > 1


def test_pruning_in_batches_is_backward_elimination():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(4, 120)), rng.uniform(0.5, 2, 120)
    y = inputs[0] * inputs[1] + 0.3 * inputs[2] ** 3 + rng.normal(size=120)
    groups = np.array([[0, 1, 2], [0, 1, 3], [1, 2, 3]])
    found, _ = fit_nodes(inputs, groups, y, weights, 100, 3, penalty=0.5)
    for group, coefs in zip(groups, found, strict=True):
        design = np.prod(inputs[group].T[:, None] ** term_powers(3, 3), axis=2)
        table = (np.column_stack([design, y]) * np.sqrt(weights)[:, None])[:100]

        def fit(terms, table=table):
            solution, (error,), *_ = np.linalg.lstsq(table[:, terms], table[:, -1], rcond=None)
            return 100 * np.log(error) + 0.5 * len(terms) * np.log(100), terms, solution

        best = fit(list(range(20)))
        while (less := min(fit([t for t in best[1] if t != u]) for u in best[1][1:])) < best:
            best = less
        assert np.flatnonzero(coefs).tolist() == best[1]
        kept, total = table[:, best[1]], weights[:100].sum()
        error = np.sum((kept @ best[2] - table[:, -1]) ** 2) / total
        ridge = np.diag(np.sign(best[1])) * SHRINKAGE * error / 100
        shrunk = np.linalg.solve(kept.T @ kept / total + ridge, kept.T @ table[:, -1] / total)
        np.testing.assert_allclose(coefs[best[1]], shrunk, atol=1e-7)


def test_an_overflow_is_refused():
    model = GMDHRegressor().fit(X, X[:, 0] ** 2)
    with pytest.raises(ValueError, match="overflows at row 1"):
        model.predict([[1] * 5, [1e200] * 5])
    with pytest.raises(ValueError, match="feature_names must list 5 names"):
        model.polynomial(["a"])
