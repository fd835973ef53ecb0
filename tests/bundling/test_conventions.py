"""What every estimator promises: scikit-learn's conventions, and clear refusals."""

import numpy as np
import pytest
from sklearn import clone
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from ensel import bundling as b

TINY = [
    b.RealAdaBoostClassifier(n_estimators=2),
    b.LogLossBoostClassifier(n_estimators=2),
    b.LogitBoostClassifier(n_estimators=2),
    b.ArcX4Classifier(n_estimators=2),
    b.StochasticGradientBoostingClassifier(n_estimators=2, learning_rate=0.8, trim=0.1),
    b.StochasticGradientBoostingRegressor(n_estimators=2, learning_rate=0.8, loss="huber"),
    b.AdaptiveBaggingClassifier(n_estimators=2, max_stages=2),
    b.AdaptiveBaggingRegressor(n_estimators=2, max_stages=2),
    b.BumpingClassifier(n_estimators=1),
    b.BumpingRegressor(n_estimators=1),
    b.CrumplingClassifier(cv=2),
    b.CrumplingRegressor(cv=2),
    b.GMDHRegressor(n_nodes=2, max_layers=2),
    b.PolynomialNetworkRegressor(n_nodes=1, max_layers=1),
    b.BayesianModelAveragingRegressor(n_steps=30),
    b.BayesianModelAveragingClassifier(method="mc3", n_steps=10),
    b.GraphicalModelAveragingClassifier(),
    b.KernelLogisticClassifier(n_components=10),
]
each_estimator = pytest.mark.parametrize("estimator", TINY, ids=lambda model: type(model).__name__)

X = np.random.default_rng(0).normal(size=(40, 3))
Y = (X[:, 0] + X[:, 1] ** 2 > 0.5).astype(int)


def outputs(model, rows=X):
    return getattr(model, "predict_proba", model.predict)(rows)


def test_every_estimator_is_checked():
    names = {name for name in b.__all__ if name.endswith(("Classifier", "Regressor"))}
    assert {type(model).__name__ for model in TINY} == names


# The checks provoke warnings on purpose, and themselves test for those that matter.
@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_scikit_learns_checks_pass(estimator):
    check_estimator(estimator)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@each_estimator
def test_fractional_weights_count(estimator):
    # Each row occurs with both labels, so only the weights tell them apart.
    rows, y = np.tile([[0.0], [1.0]], (40, 1)), np.repeat([0, 1], 40)
    weights = np.where(y == rows[:, 0], 2.5, 0.01)
    model = clone(estimator).fit(rows, y, sample_weight=weights)
    assert model.predict([[0], [1]]).round().tolist() == [0, 1]


@each_estimator
def test_constant_features_give_a_constant_prediction(estimator):
    predictions = outputs(clone(estimator).fit(np.full((40, 3), 0.1), Y))
    assert np.isfinite(predictions).all()
    np.testing.assert_allclose(np.ptp(predictions, axis=0), 0, atol=1e-12)


@pytest.mark.parametrize(
    "estimator", TINY[3:8] + TINY[10:14] + TINY[-1:], ids=lambda m: type(m).__name__
)
def test_the_seed_decides_the_draws(estimator):
    first, again, other = (
        outputs(clone(estimator).set_params(random_state=seed).fit(X, Y)) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("estimator", "error", "message"),
    [
        (b.RealAdaBoostClassifier(RidgeClassifier()), TypeError, "needs predict_proba"),
        (b.RealAdaBoostClassifier(KNeighborsClassifier()), TypeError, "must take sample_weight"),
        (b.RealAdaBoostClassifier(DecisionTreeClassifier), TypeError, "scikit-learn classifier"),
        (b.RealAdaBoostClassifier(n_estimators=0), ValueError, "n_estimators must be from 1"),
        (b.LogLossBoostClassifier(learning_rate=0), ValueError, "learning_rate must be above 0"),
        (b.LogitBoostClassifier(RidgeClassifier()), TypeError, "scikit-learn regressor"),
        (b.LogitBoostClassifier(max_response=np.inf), ValueError, "max_response must be a finite"),
        (b.ArcX4Classifier("tree"), TypeError, "scikit-learn classifier"),
        (b.ArcX4Classifier(random_state="1"), TypeError, "random_state must be a whole"),
        (b.StochasticGradientBoostingClassifier(Ridge()), TypeError, "DecisionTreeRegressor"),
        (b.StochasticGradientBoostingClassifier(trim=1), ValueError, "trim must be at least 0"),
        (b.StochasticGradientBoostingRegressor(subsample=2), ValueError, "subsample must be"),
        (b.StochasticGradientBoostingRegressor(loss="l1"), ValueError, "loss must be 'squared"),
        (b.StochasticGradientBoostingRegressor(huber_quantile=0.5), ValueError, "does not apply"),
        (b.AdaptiveBaggingRegressor(max_stages=1.5), TypeError, "max_stages must be a whole"),
        (b.CrumplingRegressor(cv="prefit"), TypeError, "cv must be a count of folds"),
        (b.GMDHRegressor(validation_fraction=1), ValueError, "validation_fraction must be"),
        (b.PolynomialNetworkRegressor(penalty=-1), ValueError, "penalty must be a finite"),
        (b.BayesianModelAveragingRegressor(window=0.5), ValueError, "window must be at least 1"),
        (b.BayesianModelAveragingRegressor(method="all"), ValueError, "method must be 'auto'"),
        (b.BayesianModelAveragingClassifier(method="enumerate", n_steps=9), ValueError, "n_steps"),
        (b.GraphicalModelAveragingClassifier(alpha=0), ValueError, "alpha must be a finite"),
        (b.KernelLogisticClassifier(relative_gamma="scale"), TypeError, "relative_gamma must be"),
        (b.KernelLogisticClassifier(n_components=0), ValueError, "n_components must be from 1"),
    ],
)
def test_a_bad_setting_is_named(estimator, error, message):
    with pytest.raises(error, match=message):
        estimator.fit(X, Y)


def test_a_two_class_method_points_to_one_against_the_rest():
    with pytest.raises(ValueError, match=r"3 classes; wrap LogitBoostClassifier in .*OneVsRest"):
        b.LogitBoostClassifier().fit(X, np.arange(40) % 3)


@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes")])
@pytest.mark.parametrize("bundle", [b.CrumplingClassifier, b.BumpingClassifier, b.ArcX4Classifier])
def test_the_base_models_class_weights_follow_the_labels(bundle, labels):
    def fit(y, label):
        return bundle(DecisionTreeClassifier(max_depth=1, class_weight={label: 9})).fit(X, y)

    y = np.take(labels, Y)
    assert np.array_equal(outputs(fit(y, labels[0])), outputs(fit(Y, 0)))
    with pytest.raises(ValueError, match=r"class_weight has the keys \[0\], but the classes"):
        fit(y, 0)
