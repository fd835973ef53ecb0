"""scikit-learn's names, scorers and functions, and ensel's own functions, as the metric."""

import functools
import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import ensel
from support.problems import Case, make_problem


class Classifier(ClassifierMixin, BaseEstimator):
    """Its features are its probabilities."""

    def __init__(self, classes):
        self.classes = self.classes_ = classes

    def predict_proba(self, p):
        return p if p.ndim == 2 else np.column_stack([1 - p, p])

    def predict(self, p):
        return self.classes_[self.predict_proba(p).argmax(axis=1)]


class Regressor(RegressorMixin, BaseEstimator):
    def predict(self, p):
        return p


def assert_scores_as(metric, scorer, task, labels=None):
    problem = make_problem(Case("", task), 80, 1)
    p, y = problem.predictions[:, 0], problem.y if labels is None else labels[problem.y]
    model = Regressor() if task == "regression" else Classifier(np.unique(y))
    sign = 1 if ensel.Metric(metric).greater_is_better else -1
    assert sign * ensel.score_models([p], y, metric)[0] == pytest.approx(scorer(model, p, y))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [n for n in metrics.get_scorer_names() if "samples" not in n])
def test_every_scoring_name_and_scorer_gives_scikit_learns_value(name):
    scorer = metrics.get_scorer(name)
    task = "multiclass" if any(part in name for part in ("_ov", "top_k", "macro")) else "binary"
    if scorer._score_func.__module__.endswith("_regression") and "brier" not in name:
        task = "regression"
    assert_scores_as(name, scorer, task)
    assert_scores_as(scorer, scorer, task)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("neg_mean_squared_error", "Metric('mse')"),
        ("mean_absolute_error", "Metric('mae')"),
        ("recall_macro", "Metric('recall', average='macro')"),
        ("roc_auc_ovr", "Metric('roc_auc')"),
        (metrics.roc_auc_score, "Metric('roc_auc')"),
        (metrics.get_scorer("neg_brier_score"), "Metric('brier')"),
        (
            metrics.make_scorer(metrics.fbeta_score, beta=2),
            "Metric('f1', average='binary', beta=2)",
        ),
        (
            functools.partial(metrics.mean_pinball_loss, alpha=0.9),
            "Metric('pinball', quantiles=0.9)",
        ),
        (ensel.metrics.ndcg, "Metric('ndcg')"),
        (functools.partial(ensel.metrics.lift, fraction=0.1), "Metric('lift', fraction=0.1)"),
    ],
)
def test_the_same_function_goes_native(metric, expected):
    assert repr(ensel.Metric(metric)) == expected


@pytest.mark.parametrize(
    "scorer",
    [
        metrics.make_scorer(metrics.roc_auc_score),  # Of predicted classes.
        metrics.make_scorer(metrics.accuracy_score, greater_is_better=False),
        metrics.make_scorer(metrics.balanced_accuracy_score, adjusted=True),
        metrics.make_scorer(metrics.f1_score, pos_label="no"),
        metrics.make_scorer(
            metrics.average_precision_score, pos_label="no", response_method="predict_proba"
        ),
    ],
    ids=repr,
)
def test_a_scorer_that_only_looks_the_same_is_called(scorer):
    labels = np.array(["no", "yes"]) if "pos_label" in repr(scorer) else None
    assert_scores_as(scorer, scorer, "binary", labels)
    copy = pickle.loads(pickle.dumps(ensel.Metric(scorer)))
    assert copy.name == scorer._score_func.__name__


def test_a_function_without_a_built_in_gets_its_direction_from_its_name():
    assert ensel.select([[0, 9], [2, 2]], [0, 0], metrics.max_error, steps=1).score == 2
    assert ensel.select([[0.4, 0.1], [0.4, 0.6]], [0, 1], metrics.jaccard_score, steps=1).score == 1


@pytest.mark.parametrize("name", ["msle", "rmspe", "wmape", "f2", "mean_average_precision"])
def test_an_unknown_metric_is_not_taken_for_another(name):
    with pytest.raises(ValueError, match=r"unknown metric.*choose from"):
        ensel.Metric(name)
