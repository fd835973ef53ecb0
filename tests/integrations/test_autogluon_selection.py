"""`EnsembleSelection` beside the real AutoGluon's."""

import copy
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from autogluon.core import metrics
from autogluon.core.metrics import get_metric, make_scorer
from autogluon.core.metrics.softclass_metrics import soft_log_loss
from autogluon.core.models.greedy_ensemble import ensemble_selection as host

import ensel
from ensel.integrations._scorers import find_equivalent
from ensel.integrations.autogluon import EnsembleSelection
from support.host_problems import QUANTILES, host_problem

OF_CLASSES = ["accuracy", "balanced_accuracy", "mcc", "quadratic_kappa"]
OF_RANKS = ["roc_auc", "average_precision"]
MAPPED = [
    *(("binary", name) for name in [*OF_CLASSES, *OF_RANKS, "f1", "log_loss"]),
    *(("multiclass", name) for name in [*OF_CLASSES, "f1_macro", "log_loss"]),
    *(("regression", name) for name in ["rmse", "mse", "mae", "r2"]),
    ("quantile", "pinball_loss"),
]
ONE_OF_EACH_TYPE = [
    ("binary", "roc_auc"),
    ("multiclass", "log_loss"),
    ("regression", "rmse"),
    ("quantile", "pinball_loss"),
]
# The host is slow. Set ENSEL_HOST_SEEDS for a longer comparison.
SEEDS = range(int(os.environ.get("ENSEL_HOST_SEEDS", "2")))


def fit(selection_type, problem_type, scorer, models, y, weights=None, steps=6, **options):
    scorer = get_metric(scorer, problem_type)
    selection = selection_type(steps, problem_type, scorer, quantile_levels=QUANTILES, **options)
    return selection.fit(models, y, sample_weight=weights)


def check_same_fit(*arguments, native=True, **options):
    """Both classes make the same picks, and ours enters the host's loop only if not ``native``."""
    theirs = fit(host.EnsembleSelection, *arguments, **options)
    with pytest.MonkeyPatch.context() as patch:
        if native:
            patch.delattr(host.EnsembleSelection, "_fit")
        ours = fit(EnsembleSelection, *arguments, **options)
    assert ours.indices_ == theirs.indices_
    assert ours.trajectory_ == pytest.approx(theirs.trajectory_, rel=1e-12, abs=1e-15)
    assert ours.train_score_ == pytest.approx(theirs.train_score_, rel=1e-12, abs=1e-15)
    assert ours.ensemble_size == theirs.ensemble_size
    assert vars(theirs).keys() <= vars(ours).keys()
    np.testing.assert_array_equal(ours.weights_, theirs.weights_)
    # The same draws were made, so the picks after the best prefix had the same ties too.
    assert ours.random_state.random() == theirs.random_state.random()
    return ours, theirs


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("problem_type", "name"), MAPPED)
def test_the_picks_are_the_hosts(problem_type, name, weighted):
    for seed in SEEDS:
        # The host's running mean splits the ties of coarse ranks in its own way.
        decimals = None if name in OF_RANKS else (None, 1, 0)[seed % 3]
        models, y, weights = host_problem(problem_type, seed, decimals=decimals)
        check_same_fit(problem_type, name, models, y, weights if weighted else None)


@pytest.mark.parametrize(
    ("problem_type", "name"),
    [("regression", "rmse"), ("binary", "log_loss"), ("binary", "roc_auc")],
)
def test_long_runs_end_in_the_hosts_rounded_ties(problem_type, name):
    for seed in range(4 * len(SEEDS)):
        models, y, _ = host_problem(problem_type, seed, n_models=10)
        check_same_fit(problem_type, name, models, y, steps=40)


def test_log_loss_picks_are_the_hosts_where_one_minus_p_has_few_digits():
    for seed in range(10 * len(SEEDS)):
        models, y, _ = host_problem("binary", seed)
        for shift, model in enumerate(models):
            model[np.flatnonzero(y == 0)[:5]] = 1 - (seed + shift) * 1e-15
        check_same_fit("binary", "log_loss", models, y, steps=15)


def test_a_probability_of_a_half_is_negative():
    models, y = [np.array([0.5, 0.9]), np.array([0.1, 0.5])], np.array([0, 1])
    for guards in (False, True):
        selection = fit(EnsembleSelection, "binary", "accuracy", models, y, steps=1, guards=guards)
        assert list(selection.weights_) == [1, 0]


def test_the_clip_of_the_binary_log_loss_is_the_hosts():
    # Each model is sure and wrong once. The host's clip costs more on the negative row.
    y = np.array([0, 1, 1])
    models = [np.array([1, 1, 0.9001]), np.array([0, 0, 0.9])]
    ours, _ = check_same_fit("binary", "log_loss", models, y, steps=1)
    assert ours.indices_ == [1]
    assert ensel.select(models, y, "log_loss", steps=1).members == {0: 1}


@pytest.mark.parametrize(("excess", "native"), [(5e-4, True), (0.3, False)])
def test_rows_are_renormalised_for_the_multiclass_log_loss(excess, native):
    models, y, _ = host_problem("multiclass", 0)
    # Only the renormalising makes these the same model.
    models = [models[0] * (1 - excess * share) for share in (1, 0.5, 0)] + models[1:3]
    check_same_fit("multiclass", "log_loss", models, y, native=native)


@pytest.mark.parametrize("problem_type", ["binary", "multiclass"])
def test_ties_go_to_the_second_metric_if_asked(problem_type):
    for seed in SEEDS:
        models, y, _ = host_problem(problem_type, seed, n_rows=20)
        check_same_fit(problem_type, "accuracy", models, y, tie_breaker="second_metric")


@pytest.mark.parametrize(("problem_type", "name"), ONE_OF_EACH_TYPE)
def test_the_subsample_is_the_hosts(problem_type, name):
    models, y, weights = host_problem(problem_type, 0)
    check_same_fit(problem_type, name, models, y, subsample_size=40)
    check_same_fit(problem_type, name, models, y, weights, subsample_size=40)


def test_a_perfect_model_and_a_lone_model_are_kept_alone():
    models, y, weights = host_problem("binary", 1)
    perfect = 0.2 + 0.6 * y
    for name in ("accuracy", "mcc", "roc_auc"):
        check_same_fit("binary", name, [*models, perfect, perfect], y, weights)
    ours, _ = check_same_fit("binary", "log_loss", models[:1], pd.Series(y))
    assert ours.indices_ == [0]


def test_input_that_ensel_refuses_is_treated_as_the_host_treats_it():
    models, y, _ = host_problem("regression", 0)
    models[2][5] = np.nan
    check_same_fit("regression", "rmse", models, y, native=False)
    models, y, _ = host_problem("binary", 0)
    check_same_fit("binary", "log_loss", [1.1 * model for model in models], y, native=False)
    two_columns = [np.column_stack([1 - model, model]) for model in models]
    check_same_fit("binary", "accuracy", two_columns, y, native=False)


def test_weights_that_the_scorer_refuses_draw_one_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr(host.logger, "warning", warnings.append)
    fit(EnsembleSelection, "binary", "log_loss", *host_problem("binary", 0))
    assert len(warnings) == 1
    assert "ignores the sample weights" in warnings[0]


@pytest.mark.parametrize(("problem_type", "name"), MAPPED)
def test_a_mapped_scorer_is_the_same_function(problem_type, name):
    scorer = copy.deepcopy(get_metric(name, problem_type))
    selection = EnsembleSelection(1, problem_type, scorer, quantile_levels=QUANTILES)
    for seed, decimals in enumerate([None, 1, 0]):
        models, y, given = host_problem(problem_type, seed, decimals=decimals)
        for weights in (None, selection._weights_in_use(models[0], y, given)):
            same = find_equivalent(scorer, problem_type, models, y, weights, QUANTILES)
            ours = ensel.score_models(models, same.y, same.metric, sample_weight=weights)
            errors = [selection._calculate_regret(y, model, scorer, weights) for model in models]
            theirs = scorer.convert_score_to_original(scorer.optimum - np.array(errors))
            clip_gap = 8e-4 if same.clips_near_one and decimals is not None else 0
            assert ours == pytest.approx(theirs, rel=1e-12, abs=1e-14 + clip_gap)


class Halved(type(metrics.accuracy)):
    def _preprocess(self, y_true, y_pred, **keywords):
        return y_true[::2], y_pred[::2], keywords


LOOK_ALIKES = {
    "name": make_scorer("accuracy", sklearn.metrics.recall_score, needs_class=True),
    "option": make_scorer("f1", sklearn.metrics.f1_score, needs_class=True, pos_label=0),
    "clip": make_scorer(
        "log_loss",
        metrics.customized_log_loss,
        optimum=0,
        greater_is_better=False,
        needs_proba=True,
        eps=0.3,
    ),
    "direction": make_scorer(
        "accuracy", sklearn.metrics.accuracy_score, greater_is_better=False, needs_class=True
    ),
    "input": make_scorer("roc_auc", metrics.roc_auc._score_func, needs_class=True),
    "subclass": Halved("accuracy", sklearn.metrics.accuracy_score, optimum=1, sign=1),
    "average": metrics.f1_macro,
}


@pytest.mark.parametrize("differs_in", LOOK_ALIKES)
def test_a_look_alike_scorer_is_called_back(differs_in):
    scorer = LOOK_ALIKES[differs_in]
    models, y, _ = host_problem("binary", 0)
    assert find_equivalent(scorer, "binary", models, y, None, None) is None
    check_same_fit("binary", scorer, models, y, native=False, steps=4)


@pytest.mark.parametrize("name", ["balanced_accuracy", "quadratic_kappa"])
def test_a_scorer_that_counts_classes_is_called_back_if_one_is_missing(name):
    models, y, _ = host_problem("multiclass", 0)
    check_same_fit("multiclass", name, models, np.where(y == 1, 0, y), native=False, steps=4)


@pytest.mark.parametrize("guards", [False, True])
@pytest.mark.parametrize(("problem_type", "name"), ONE_OF_EACH_TYPE)
def test_it_predicts_after_the_host_drops_the_zero_weights_and_pickles_it(
    problem_type, name, guards
):
    models, y, _ = host_problem(problem_type, 0)
    selection = fit(EnsembleSelection, problem_type, name, models, y, steps=3, guards=guards)
    expected = np.average(models, axis=0, weights=selection.weights_)
    members = np.flatnonzero(selection.weights_)
    selection.weights_ = list(selection.weights_[members])
    loaded = pickle.loads(pickle.dumps(selection))
    np.testing.assert_allclose(loaded.predict_proba([models[m] for m in members]), expected)


@pytest.mark.parametrize("guards", [False, True])
def test_with_no_time_it_keeps_the_best_model(guards):
    models, y, _ = host_problem("regression", 0)
    selection = EnsembleSelection(25, "regression", get_metric("rmse"), guards=guards)
    assert len(selection.fit(models, y, time_limit=-1).indices_) == 1
    assert selection.train_score_ == pytest.approx(ensel.score_models(models, y, "rmse").min())


def test_the_guards_are_those_of_auto_select():
    models, y, weights = host_problem("binary", 0, n_models=30)
    selection = fit(EnsembleSelection, "binary", "roc_auc", models, y, weights, guards=True)
    seed = int(np.random.RandomState(0).choice(2**31 - 1))
    expected = ensel.auto_select(
        models, y, "auc", calibrate=False, max_models=6, sample_weight=weights, random_state=seed
    )
    np.testing.assert_array_equal(selection.weights_, expected.weights)
    assert selection.train_score_ == pytest.approx(1 - expected.score)


@pytest.mark.parametrize("problem_type", ["binary", "multiclass", "regression"])
def test_the_guards_call_back_any_other_scorer(problem_type):
    models, y, _ = host_problem(problem_type, 0, n_models=4)
    models[1] = np.full_like(models[1], 0.25)
    scorer = make_scorer(
        "spread", lambda y, blend: blend.std(), greater_is_better=False, needs_proba=True
    )
    selection = fit(EnsembleSelection, problem_type, scorer, models, y, guards=True)
    assert selection.weights_.argmax() == 1


def test_a_subclass_with_its_own_regret_gets_the_hosts_weights():
    class LowestMean:
        def _calculate_regret(self, y_true, y_pred_proba, metric, sample_weight=None):
            return np.float64(y_pred_proba.mean())

    models, y, _ = host_problem("regression", 0)
    models[3] = models[3] - 9
    for base, options in [
        (host.EnsembleSelection, {}),
        (EnsembleSelection, {}),
        (EnsembleSelection, {"guards": True}),
    ]:
        subclass = type("Subclass", (LowestMean, base), {})
        assert fit(subclass, "regression", "rmse", models, y, **options).weights_.argmax() == 3


def awkward_input(fault):
    """A problem type, scorer, models and labels that the host takes, and ensel might not."""
    problem_type, name = {
        "constant": ("regression", "spearmanr"),
        "nan": ("regression", "rmse"),
        "above 1": ("binary", "log_loss"),
        "missing class": ("multiclass", "balanced_accuracy"),
        "soft labels": ("multiclass", "soft_log_loss"),
    }[fault]
    models, y, _ = host_problem(problem_type, 0, n_models=4)
    if fault == "constant":
        models[1][:] = 1
    elif fault == "nan":
        models[1][5] = np.nan
    elif fault == "above 1":
        models[1][y.argmax()] = 1.01
    elif fault == "missing class":
        y[y == 1] = 0
    elif fault == "soft labels":
        problem_type, name, y = "softclass", soft_log_loss, (models[0] + np.eye(4)[y]) / 2
    return problem_type, name, models, y


@pytest.mark.filterwarnings("ignore")  # The scorers' own, and ensel's advice.
@pytest.mark.parametrize("recipe", ["guards", "blend"])
@pytest.mark.parametrize("fault", ["constant", "nan", "above 1", "missing class", "soft labels"])
def test_the_recipes_take_what_the_host_takes(fault, recipe):
    arguments = awkward_input(fault)
    theirs = fit(host.EnsembleSelection, *arguments, steps=1)
    ours = fit(EnsembleSelection, *arguments, **{recipe: True})
    assert ours._recipe_weights is not None
    assert np.isfinite(ours.predict_proba(arguments[2])).all()
    assert ours.train_score_ <= theirs.train_score_ + 0.02


def test_input_that_no_recipe_takes_gets_the_hosts_picks(monkeypatch):
    warnings = []
    monkeypatch.setattr(host.logger, "warning", warnings.append)
    models, y = [np.array([1e200, 0.0]), np.array([3e200, 0.0])], np.array([1e200, 0.0])
    ours = fit(EnsembleSelection, "regression", "mae", models, y, guards=True)
    assert list(ours.weights_) == [1, 0]
    assert "selecting greedily" in warnings[0]


@pytest.mark.parametrize(("problem_type", "name"), ONE_OF_EACH_TYPE)
def test_blend_predicts_as_ensels_does_after_the_host_drops_the_others(problem_type, name):
    models, y, _ = host_problem(problem_type, 0, n_rows=600, n_models=9)
    selection = fit(EnsembleSelection, problem_type, name, models, y, steps=4, blend=True)
    scorer = get_metric(name, problem_type)
    expected = ensel.blend(
        models,
        y,
        find_equivalent(scorer, problem_type, models, y, None, QUANTILES).metric,
        max_models=4,
        random_state=int(np.random.RandomState(0).choice(2**31 - 1)),
    )
    members = np.flatnonzero(selection.weights_)
    assert members.tolist() == list(expected.members)
    selection.weights_ = list(selection.weights_[members])
    loaded = pickle.loads(pickle.dumps(selection))
    blended = loaded.predict_proba([models[m] for m in members])
    np.testing.assert_array_equal(blended, expected.predict(models))
    assert selection.train_score_ == pytest.approx(selection._calculate_regret(y, blended, scorer))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guards": "yes"}, "guards"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"blend": 1.5}, "blend"),
        ({"guards": True, "blend": True}, "leave guards out"),
        ({"guards": True, "tie_breaker": "second_metric"}, "tie_breaker does not apply"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        EnsembleSelection(25, "binary", metrics.accuracy, **options)
