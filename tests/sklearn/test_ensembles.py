import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import ensel
from ensel.sklearn import (
    CalibratedClassifier,
    EnsembleSelectionClassifier,
    EnsembleSelectionRegressor,
)

X, Y = make_classification(150, 6, n_informative=4, weights=[0.7], flip_y=0.1, random_state=0)
X_VALUES, VALUES = make_regression(60, 3, noise=5, random_state=0)
FOLDS = StratifiedKFold(3, shuffle=True, random_state=1)


def classifiers():
    return {
        "linear": LogisticRegression(),
        "bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    }


class Untrainable(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        raise RuntimeError("training began")


@pytest.mark.parametrize(
    ("method", "options"),
    [(ensel.auto_select, {}), (ensel.blend, {}), (ensel.select, {"steps": 7, "bags": 3})],
)
def test_it_selects_on_out_of_fold_rows_and_predicts_with_the_mean_of_the_folds(method, options):
    held_out, new = {}, {}
    for name, model in classifiers().items():
        held_out[name] = cross_val_predict(model, X, Y, cv=FOLDS, method="predict_proba")
        fitted = [clone(model).fit(X[train], Y[train]) for train, _ in FOLDS.split(X, Y)]
        new[name] = np.mean([fold.predict_proba(X + 0.1) for fold in fitted], axis=0)
    expected = method(held_out, Y, "log_loss", random_state=4, **options)

    model = EnsembleSelectionClassifier(
        classifiers(), cv=FOLDS, method=method, options=options, random_state=4
    ).fit(X, Y)
    assert dict(zip(model.named_estimators_, model.weights_, strict=True)) == pytest.approx(
        expected.members
    )
    assert_allclose(model.predict_proba(X + 0.1), expected.predict(new), atol=1e-6)


@pytest.mark.parametrize(
    "cv", [RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), TimeSeriesSplit(3)]
)
def test_a_row_is_the_mean_of_the_folds_that_test_it_or_is_left_out(cv):
    table = np.full((cv.get_n_splits(), len(VALUES)), np.nan)
    for fold, (train, test) in enumerate(cv.split(X_VALUES)):
        table[fold, test] = Ridge().fit(X_VALUES[train], VALUES[train]).predict(X_VALUES[test])
    tested = ~np.isnan(table).all(axis=0)
    expected = ensel.metrics.rmse(VALUES[tested], np.nanmean(table[:, tested], axis=0))
    model = EnsembleSelectionRegressor([Ridge()], cv=cv, method=ensel.select).fit(X_VALUES, VALUES)
    assert model.ensemble_.score == pytest.approx(expected)


@pytest.mark.parametrize("zeros_and_ones", [False, True])
def test_the_regressor_blends_even_beyond_the_range_of_its_targets(zeros_and_ones):
    x = np.linspace(0, 1, 200)[:, None]
    y = 3 * x[:, 0] + np.random.default_rng(0).normal(0, 0.5, 200)
    model = EnsembleSelectionRegressor(
        [Ridge(1e-3), DummyRegressor()], method=ensel.blend, time_limit=99
    )
    assert model.fit(x, y > 1.5 if zeros_and_ones else y).predict([[50]])[0] > 1


def test_only_the_members_are_kept_and_run():
    models = {"good": Ridge(), "bad": DummyRegressor(strategy="constant", constant=1e6)}
    for model in models.values():
        model.fit(X_VALUES[:30], VALUES[:30])
    ensemble = EnsembleSelectionRegressor(models, cv="prefit").fit(X_VALUES[30:], VALUES[30:])
    models["bad"].predict = None
    assert [member.models for member in ensemble.estimators_] == [[models["good"]]]
    assert_allclose(ensemble.predict(X_VALUES), models["good"].predict(X_VALUES))


def test_caps_limit_the_members():
    def members(**parameters):
        model = EnsembleSelectionClassifier(classifiers(), cv=2, **parameters).fit(X, Y)
        return list(model.named_estimators_)

    assert len(members()) > 1
    assert len(members(max_models=1)) == 1
    assert members(options={"costs": {"linear": 5, "bayes": 5, "tree": 1}, "budget": 2}) == ["tree"]


@pytest.mark.parametrize("threshold", [0.2, "best"])
def test_predict_honours_the_threshold(threshold):
    labels = np.array(["no", "yes"])[Y]
    models = [model.fit(X[:75], labels[:75]) for model in classifiers().values()]
    metric = ensel.Metric("f1", threshold=threshold)
    model = EnsembleSelectionClassifier(models, metric=metric, cv="prefit", method=ensel.select)
    predicted = model.fit(X[75:], labels[75:]).predict(X[75:]) == "yes"
    assert (predicted != model.predict_proba(X[75:]).argmax(axis=1)).any()
    assert ensel.metrics.f1(Y[75:], predicted) == pytest.approx(model.ensemble_.score)


def test_margins_are_platt_scaled_on_held_out_rows():
    margins = cross_val_predict(SVC(), X, Y, cv=FOLDS, method="decision_function")
    model = EnsembleSelectionClassifier([SVC()], cv=FOLDS, method=ensel.select).fit(X, Y)
    mean = np.mean([fold.decision_function(X) for fold in model.estimators_[0].models], axis=0)
    expected = ensel.calibration.Platt().fit(margins, Y).predict(mean)
    assert_allclose(model.predict_proba(X)[:, 1], expected)


@pytest.mark.parametrize("candidate", [LogisticRegression(), RidgeClassifier(), SVC()])
@pytest.mark.parametrize("labels", ["ab", "abc", "abcd"])
def test_a_fold_may_lack_a_class(candidate, labels):
    y = np.repeat(list(labels), 12)
    features = np.repeat(np.eye(len(labels)), 12, axis=0) * 5
    rows = np.arange(len(y))
    splits = [*KFold(6, shuffle=True, random_state=0).split(y), (rows[12:-1], rows[[0, -1]])]
    model = EnsembleSelectionClassifier([candidate], cv=splits, method=ensel.select)
    model.fit(features, y)
    assert "a" not in model.estimators_[0].models[-1].classes_
    assert_allclose(model.predict_proba(features).sum(axis=1), 1)
    assert_array_equal(model.predict(features), y)


def test_prefit_models_may_know_classes_that_y_lacks_and_survive_clone_if_frozen():
    y = np.arange(len(Y)) % 3 * 10
    frozen = FrozenEstimator(GaussianNB().fit(X, y))
    model = clone(EnsembleSelectionClassifier([frozen], cv="prefit", method=ensel.select))
    model.fit(X[y > 0], y[y > 0])
    assert model.classes_.tolist() == [0, 10, 20]
    assert_allclose(model.predict_proba(X), frozen.predict_proba(X))
    with pytest.raises(ValueError, match="y holds 1, but the prefit models know only"):
        model.fit(X, Y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_reach_the_members_with_their_text_and_missing_values(frame):
    size = np.where(np.arange(len(Y)) % 7, X[:, 0], np.nan)
    table = frame({"colour": np.array(["red", "blue"])[Y].tolist(), "size": size})
    columns = make_column_transformer((OneHotEncoder(), ["colour"]), (SimpleImputer(), ["size"]))
    model = EnsembleSelectionClassifier([make_pipeline(columns, LogisticRegression())], cv=2)
    assert model.fit(table, Y).score(table, Y) == 1
    assert model.feature_names_in_.tolist() == ["colour", "size"]


def test_rows_may_be_documents():
    documents = [("dull film", "fine film")[label] for label in Y]
    candidate = make_pipeline(CountVectorizer(), LogisticRegression())
    model = EnsembleSelectionClassifier([candidate], cv=2).fit(documents, Y)
    assert model.predict(["fine", "dull"]).tolist() == [1, 0]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_a_pipelines_last_step(routing):
    weights = np.random.default_rng(0).integers(1, 5, len(VALUES))
    plain = EnsembleSelectionRegressor([Ridge()]).fit(X_VALUES, VALUES, weights)
    with config_context(enable_metadata_routing=routing):
        ridge = Ridge().set_fit_request(sample_weight=True) if routing else Ridge()
        piped = EnsembleSelectionRegressor([make_pipeline(make_pipeline(ridge))])
        assert_allclose(
            piped.fit(X_VALUES, VALUES, weights).predict(X_VALUES), plain.predict(X_VALUES)
        )


def test_a_candidate_that_takes_no_weights_is_named():
    model = EnsembleSelectionClassifier({"near": KNeighborsClassifier()}, cv=2)
    with pytest.warns(UserWarning, match="'near' takes no sample_weight"):
        model.fit(X, Y, sample_weight=Y + 1)


def test_a_candidate_is_asked_for_its_methods_once_it_is_fitted():
    stack = StackingClassifier([("bayes", GaussianNB())], cv=2)
    model = EnsembleSelectionClassifier([stack], cv=FOLDS, method=ensel.select).fit(X, Y)
    expected = np.mean([fold.predict_proba(X) for fold in model.estimators_[0].models], axis=0)
    assert_allclose(model.predict_proba(X), expected)
    assert CalibratedClassifier(stack, method="beta").fit(X, Y).score(X, Y) > 0.7
    with pytest.raises(TypeError, match="has neither"):
        EnsembleSelectionClassifier([VotingClassifier([("bayes", GaussianNB())])]).fit(X, Y)


@pytest.mark.parametrize(
    ("candidates", "metric"),
    [([Ridge()], "rmsle"), (None, "rmsle"), ([Ridge()], ensel.Metric("tweedie_deviance", power=1))],
)
@pytest.mark.filterwarnings("ignore:no model beats")
def test_no_prediction_is_negative_if_the_metric_cannot_score_that(candidates, metric):
    counts = np.exp(X_VALUES[:, 0] * 1.5 + 2)
    model = EnsembleSelectionRegressor(candidates, metric=metric, cv=2).fit(X_VALUES, counts)
    assert Ridge().fit(X_VALUES, counts).predict(X_VALUES * 9).min() < -1
    for own in (model, *model.estimators_):
        assert own.predict(X_VALUES * 9).min() >= 0


def test_a_regressor_under_brier_raises_negative_predictions_to_0():
    y = (X_VALUES[:, 0] > np.quantile(X_VALUES[:, 0], 0.9)).astype(float)
    model = EnsembleSelectionRegressor([Ridge()], metric="brier", cv=2).fit(X_VALUES, y)
    assert model.estimators_[0].predict(X_VALUES * 9).min() == 0


@pytest.mark.parametrize("metric", ["brier", "log_loss", "accuracy"])
@pytest.mark.parametrize("method", [ensel.blend, ensel.select])
def test_a_regressor_is_held_to_0_and_1_under_a_metric_of_probabilities(metric, method):
    y = (X_VALUES[:, 0] > np.median(X_VALUES[:, 0])).astype(float)
    model = EnsembleSelectionRegressor([Ridge()], metric=metric, method=method, cv=2)
    (member,) = model.fit(X_VALUES, y).estimators_
    free = np.mean([fold.predict(X_VALUES) for fold in member.models], axis=0)
    assert free.min() < 0 < 1 < free.max()
    assert_allclose(member.predict(X_VALUES), free.clip(0, 1))
    blended = model.predict(X_VALUES * 9)
    assert 0 <= blended.min() <= blended.max() <= 1


def test_folds_that_lack_the_classes_they_test_are_pointed_out():
    y = np.repeat([0, 1, 2], 10)
    features, message = np.eye(3)[y], "30 of 30 held-out rows are of a class, such as 0, that"
    with pytest.raises(ValueError, match=message):
        CalibratedClassifier(LogisticRegression(), cv=KFold(3)).fit(features, y)
    with pytest.warns(UserWarning, match=f"{message}|no model beats|another order") as warned:
        EnsembleSelectionClassifier([LogisticRegression()], cv=KFold(3)).fit(features, y)
    assert message in str(warned[0].message)
    assert CalibratedClassifier(LogisticRegression(), cv=3).fit(features, y).score(features, y) == 1
    y[0] = 9
    with pytest.warns(UserWarning, match="1 of 30 held-out rows are of a class, such as 9"):
        CalibratedClassifier(LogisticRegression()).fit(features, y)


def test_groups_stay_in_one_fold():
    model = EnsembleSelectionClassifier(
        [KNeighborsClassifier(1)], metric="accuracy", method=ensel.select
    )
    copies = np.repeat(np.arange(len(Y)), 4)
    assert model.fit(X[copies], Y[copies]).ensemble_.score > 0.95
    assert model.fit(X[copies], Y[copies], groups=copies).ensemble_.score < 0.9


def test_workers_change_nothing_and_the_seed_does():
    def probabilities(**parameters):
        model = EnsembleSelectionClassifier(classifiers(), cv=2, **parameters)
        return model.fit(X, Y).predict_proba(X)

    with joblib.parallel_config("threading"):
        assert_array_equal(probabilities(n_jobs=2), probabilities())
    assert not np.allclose(probabilities(random_state=1), probabilities())


@pytest.mark.parametrize(
    "form", [dict, lambda models: list(models.items()), lambda models: list(models.values())]
)
def test_candidates_are_nested_parameters(form):
    given = form({"ridge-1": Ridge(), "ridge-2": Ridge(), "dummyregressor": DummyRegressor()})
    model = EnsembleSelectionRegressor(given)
    model.set_params(**{"ridge-1": "drop", "ridge-2__alpha": 3, "cv": 2})
    model.set_params(dummyregressor=Ridge(), dummyregressor__alpha=7)
    parameters = clone(model).get_params()
    assert (parameters["ridge-2__alpha"], parameters["dummyregressor__alpha"]) == (3, 7)
    assert len(model.fit(X_VALUES, VALUES).ensemble_.weights) == 2
    assert "drop" not in repr(given)


def test_it_can_be_tuned_inside_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), EnsembleSelectionRegressor([Ridge()], cv=2))
    key = "ensembleselectionregressor__ridge__alpha"
    search = GridSearchCV(pipeline, {key: [1e4, 0.1]}, cv=2).fit(X_VALUES, VALUES)
    assert search.best_params_ == {key: 0.1}


@pytest.mark.parametrize("kind", [GridSearchCV, RandomizedSearchCV])
def test_a_search_gives_the_same_candidates_fitted_or_not(kind):
    extra = {"n_iter": 3, "random_state": 0} if kind is RandomizedSearchCV else {}
    search = kind(make_pipeline(Ridge()), {"ridge__alpha": [0.1, 1, 10, 100]}, cv=3, **extra)
    before = EnsembleSelectionRegressor.from_search(search, metric="mae")
    after = EnsembleSelectionRegressor.from_search(search.fit(X_VALUES, VALUES))
    alphas = [setting["ridge__alpha"] for setting in search.cv_results_["params"]]
    for model in (before, after):
        assert [candidate[-1].alpha for _, candidate in model.estimators] == alphas
    assert (before.cv, before.metric) == (3, "mae")
    assert after.fit(X_VALUES, VALUES).score(X_VALUES, VALUES) > 0.9


@pytest.mark.filterwarnings("ignore")
def test_candidates_that_failed_in_the_search_are_left_out():
    search = GridSearchCV(Ridge(), {"alpha": [-1, 1]}, cv=2).fit(X_VALUES, VALUES)
    assert list(dict(EnsembleSelectionRegressor.from_search(search).estimators)) == ["candidate_1"]
    with pytest.raises(TypeError, match="search must be a GridSearchCV"):
        EnsembleSelectionRegressor.from_search(Ridge())


def test_a_candidates_error_names_it():
    with pytest.raises(RuntimeError, match="the estimator 'broken'"):
        EnsembleSelectionClassifier({"broken": Untrainable()}).fit(X, Y)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimators": []}, "estimators must be a list"),
        ({"estimators": GaussianNB()}, "estimators must be a list"),
        ({"estimators": [Ridge()]}, "'ridge' must be a scikit-learn classifier"),
        ({"estimators": [GaussianNB]}, "must be a scikit-learn classifier"),
        ({"estimators": [("a", SVC()), ("a", SVC())]}, "repeats the name 'a'"),
        ({"estimators": {"a__b": SVC()}}, "cannot serve in set_params"),
        ({"estimators": {"cv": SVC()}}, "cannot serve in set_params"),
        ({"estimators": [SVC(kernel="precomputed")]}, "precomputed kernel"),
        ({"estimators": [SVC(decision_function_shape="ovo")]}, "pairs of classes"),
        ({"estimators": [OutputCodeClassifier(SVC())]}, "has neither"),
        ({"metric": "logloss"}, "did you mean 'log_loss'"),
        ({"metric": "mae"}, "mae is a metric for regression"),
        ({"method": "select"}, "method must be the function"),
        ({"options": {"steps": 5}}, "method=ensel.select"),
        ({"options": {"steps": -1}, "method": ensel.select}, "steps must be"),
        ({"options": {"classes": [1, 0]}}, "must not hold 'classes'"),
        ({"options": {"costs": {}, "budget": 1}}, "costs lacks the model"),
        ({"options": 3}, "options must be a dict"),
        ({"preset": "fast"}, "preset must be"),
        ({"time_limit": 0}, "time_limit must be above 0"),
        ({"refit": "yes"}, "refit must be True or False"),
        ({"progress": 1}, "progress must be True, False or a function"),
        ({"max_models": 0}, "max_models must be"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"random_state": -1}, "random_state must be"),
        ({"cv": 1}, "cv must be"),
        ({"cv": "prefitted"}, "cv must be a count"),
        ({"cv": "prefit"}, "'untrainable' is not fitted"),
        ({"cv": []}, "cv holds no .train, test. pair"),
        ({"cv": [([0, 1], [1, 2])]}, "both trains and tests on row 1"),
        ({"cv": [([0, 1], [999])]}, "positions are 0 to 149"),
    ],
)
def test_bad_arguments_are_refused_before_any_training(parameters, message):
    model = EnsembleSelectionClassifier(**{"estimators": [Untrainable()], **parameters})
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, Y)


def test_a_regressor_of_zeros_and_ones_may_leave_that_range():
    x = np.linspace(0, 1, 200)[:, None]
    y = np.random.default_rng(0).random(200) < 0.3 + 0.4 * x[:, 0]
    assert (
        EnsembleSelectionRegressor([LinearRegression()], method=ensel.auto_select)
        .fit(x, y)
        .predict([[50]])[0]
        > 1
    )
