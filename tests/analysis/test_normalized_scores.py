"""Normalized scores, against their definition."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

import ensel
from ensel.analysis import METRICS, normalized_scores


@pytest.fixture
def library():
    random = np.random.default_rng(0)
    y = (random.random(300) < 0.3).astype(int)
    logits = (2 * y[:, None] - 1) * np.linspace(0, 2, 6) + random.normal(size=(300, 6))
    return 1 / (1 + np.exp(-logits)), y


@pytest.mark.parametrize("metric", METRICS)
def test_scores_run_from_the_base_rate_to_the_best_model(library, metric):
    p, y = library
    function = getattr(ensel.metrics, metric)
    values = np.array([function(y, model) for model in p.T])
    best = values.max() if ensel.Metric(metric).greater_is_better else values.min()
    zero = values.max() if metric == "calibration_error" else function(y, np.full(300, y.mean()))
    table = normalized_scores(p, y)
    found = [table[model, metric] for model in range(6)]
    assert_allclose(found, (values - zero) / (best - zero), atol=1e-12)


def test_the_form_of_the_labels_and_predictions_changes_nothing(library):
    p, y = library
    expected = normalized_scores(p, y).values
    for table in (
        normalized_scores(p, y + 1),
        normalized_scores(p.T, 2 * y - 1, model_axis=0, names=iter("abcdef")),
        normalized_scores(pd.DataFrame(p), pd.Series(y).map({0: "z", 1: "a"}), classes=["z", "a"]),
    ):
        assert_allclose(table.values, expected)
    both = normalized_scores(np.stack([1 - p, p], axis=2), y)
    assert_allclose(both.values, expected, atol=1e-12)


def test_a_weight_of_two_is_a_repeated_row(library):
    p, y = library
    counts = 1 + y + np.arange(300) % 2
    repeated = normalized_scores(p.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(
        normalized_scores(p, y, sample_weight=counts).values, repeated.values, atol=1e-9
    )


def test_the_baseline_of_many_classes_is_their_frequencies():
    y = np.array([0, 0, 0, 1, 1, 2])
    base = np.tile([1 / 2, 1 / 3, 1 / 6], (6, 1))
    half, good = (np.eye(3)[y] + base) / 2, 0.9 * np.eye(3)[y] + 0.1 * base
    table = normalized_scores([base, half, good], y, ["log_loss"])
    share = (log_loss(y, half) - log_loss(y, base)) / (log_loss(y, good) - log_loss(y, base))
    assert_allclose(table.values[:, 0], [0, share, 1], atol=1e-12)


def test_values_and_functions_are_judged_against_the_mean():
    def worst(y, blended):
        return abs(y - blended).max()

    metrics = ["mae", ensel.Metric(worst, greater_is_better=False)]
    table = normalized_scores({"exact": [10, 20], "off": [11, 23]}, [10, 20], metrics)
    assert table.columns == ("mae", "worst")
    assert_allclose(table.values, [[1, 1], [0.6, 0.4]])


def test_options_tell_the_columns_of_one_metric_apart(library):
    table = normalized_scores(*library, ["LFT", ensel.Metric("lift", fraction=0.1)])
    assert table.columns == ("lift", "lift(fraction=0.1)")


def test_models_that_all_lose_to_the_baseline_keep_their_order():
    with pytest.warns(UserWarning, match="no model beats the baseline by rmse"):
        table = normalized_scores([[0.75, 0.25], [1, 0]], [0, 1], ["rmse"])
    assert_allclose(table.values[:, 0], [-0.5, -1])
    with pytest.warns(UserWarning, match="no model beats"):
        table = normalized_scores([[0.5, 0.5]], [0, 1], ["roc_auc", "calibration_error"])
    assert table.values.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("metrics", "error", "message"),
    [
        ("rmse", TypeError, "metrics must be a sequence"),
        ([], ValueError, "metrics is empty"),
        (["auc", "roc_auc"], ValueError, "metrics repeats 'roc_auc'"),
    ],
)
def test_bad_metrics_are_refused(library, metrics, error, message):
    with pytest.raises(error, match=message):
        normalized_scores(*library, metrics)


def test_logits_are_refused_since_rmse_would_take_them_literally(library):
    p, y = library
    with pytest.raises(ValueError, match="log_loss needs probabilities"):
        normalized_scores(np.log(p / (1 - p)), y, ["roc_auc", "log_loss", "rmse"])
