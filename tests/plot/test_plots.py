"""Each plot draws the right numbers, and keeps names as text."""

import itertools

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import ensel
from ensel import analysis, plot
from support.fresh_python import run_python

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=200)
P = 1 / (1 + np.exp(0.5 - Y[:, None] - RNG.normal(size=(200, 8))))
NAMES = ["$a_{$", "_hidden", "模型一号", "मॉडल", "نموذج", "a\nb\udcff", "x" * 500 + "1", "W" * 99]


@pytest.fixture
def ax():
    figure = Figure((6.4, 4), layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot()


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_notebook_table_needs_no_matplotlib_and_given_axes_no_pyplot():
    code = """
        import sys

        sys.modules["matplotlib"] = None
        import ensel

        ensemble = ensel.select([[0.2, 0.9], [0.4, 0.6]], [0, 1], "brier")
        ensemble._repr_html_()
        try:
            import ensel.plot
        except ImportError as error:
            print("pip install 'ensel[plot]'" in str(error))

        del sys.modules["matplotlib"]
        from matplotlib.figure import Figure

        ax = Figure().add_subplot()
        ensel.plot.weights(ensemble, ax=ax)
        ensel.plot.trajectory(ensemble, ax=ax)
        ensel.plot.reliability([0, 1], [0.2, 0.9], ax=ax)
        print("matplotlib.pyplot" in sys.modules)
    """
    assert run_python(code).split() == ["True", "False"]


def test_reliability_draws_each_sets_bins_and_curve(ax):
    weights = np.arange(200) % 3
    sets = {"before": P[:, 0], "after": P[:, 1]}
    assert plot.reliability(Y, sets, bins=5, sample_weight=weights, ax=ax) is ax
    for p, markers, line in zip(sets.values(), ax.collections, ax.lines[1:], strict=True):
        expected = ensel.calibration.reliability(Y, p, bins=5, sample_weight=weights)
        assert np.allclose(markers.get_offsets().T, [expected.bin_predicted, expected.bin_observed])
        assert np.allclose(line.get_data(), [expected.curve_predicted, expected.curve_observed])


@pytest.mark.parametrize(
    ("positive", "point"), [(None, [0.6, 2 / 3]), ("a", [0.7 / 3, 1 / 3]), ("c", [1.3 / 3, 2 / 3])]
)
def test_many_classes_show_the_likeliest_or_the_one_asked_for(ax, positive, point):
    p = [[0.7, 0.2, 0.1], [0.5, 0.2, 0.3], [0.1, 0.6, 0.3]]
    plot.reliability(["c", "c", "a"], p, positive=positive, bins=1, classes=list("cba"), ax=ax)
    assert np.allclose(ax.collections[0].get_offsets(), [point])


@pytest.mark.parametrize("calibrate", [None, "platt"])
@pytest.mark.parametrize("metric", ["rmse", "log_loss", ensel.Metric("lift", fraction=0.1)])
def test_the_held_out_curve_of_the_selection_rows_is_the_trajectory(ax, metric, calibrate):
    weights = 1 + np.arange(200) % 3
    ensemble = ensel.select(P, Y, metric, steps=12, calibrate=calibrate, sample_weight=weights)
    plot.trajectory(ensemble, P, Y, sample_weight=weights, ax=ax)
    selection, held_out, kept = ax.lines
    n_drawn = len(held_out.get_ydata())
    assert n_drawn == 12 or (calibrate and n_drawn >= kept.get_xdata()[0])
    assert np.array_equal(selection.get_ydata(), ensemble.trajectory)
    assert np.allclose(held_out.get_ydata(), ensemble.trajectory[:n_drawn])


def test_the_held_out_curve_meets_the_ensembles_own_score_at_the_kept_pick(ax):
    p = np.stack([P / 2, P / 2, 1 - P], axis=2).swapaxes(0, 1)
    y = np.array(["b", "c", "a"])[np.where(Y, np.arange(200) % 2, 2)]
    classes = ["b", "c", "a"]
    ensemble = ensel.select(p[:, :99], y[:99], "log_loss", steps=9, classes=classes, model_axis=0)
    _, held_out, kept = plot.trajectory(ensemble, p[:, 99:], y[99:], ax=ax).lines
    expected = ensel.metrics.log_loss(y[99:], ensemble.predict(p[:, 99:]), classes=classes)
    assert held_out.get_ydata()[kept.get_xdata()[0] - 1] == pytest.approx(expected)


def test_a_calibrated_curve_ends_at_the_first_pick_that_is_no_member(ax):
    models = [Y * 0.8 + 0.1, P[:, 0], P[:, 1]]
    ensemble = ensel.select(models, Y, "brier", replace=False, calibrate="platt")
    selection, held_out, _ = plot.trajectory(ensemble, {0: models[0]}, Y, ax=ax).lines
    assert (len(selection.get_ydata()), len(held_out.get_ydata())) == (3, 1)


def test_a_function_has_to_be_given_again_for_a_held_out_curve(ax):
    metric = ensel.Metric(lambda y, p: abs(y - p).mean(), greater_is_better=False)
    ensemble = ensel.select(P, Y, metric, steps=3)
    with pytest.raises(ValueError, match="give it again"):
        plot.trajectory(ensemble, P, Y, ax=ax)
    plot.trajectory(ensemble, P, Y, metric=metric, ax=ax)
    assert np.allclose(ax.lines[1].get_ydata(), ensemble.trajectory)


@pytest.mark.parametrize(("n_models", "last", "size"), [(1, "0", 1), (300, "286 more", 286 / 300)])
def test_the_bars_hold_all_the_weight(ax, n_models, last, size):
    ensemble = ensel.select(np.eye(n_models), np.ones(n_models), "rmse", steps=n_models)
    sizes = [bar.get_width() for bar in plot.weights(ensemble, ax=ax).patches]
    assert (sum(sizes), sizes[-1]) == pytest.approx((1, size))
    assert texts(ax.get_yticklabels())[-1] == last


def test_a_familys_bar_is_the_sum_of_its_members(ax):
    ensemble = ensel.auto_select(P, Y, "brier")
    plot.weights(ensemble, ["few"] + ["many"] * 7, ax=ax)
    few = ensemble.weights[0]
    assert texts(ax.get_yticklabels()) == ["many", "few"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([1 - few, few])


def draw_as_members(ax):
    ensemble = ensel.select(P, Y, "brier", names=NAMES, init=8, replace=False)
    return plot.weights(ensemble, ax=ax).get_yticklabels


def draw_as_curves(ax):
    return plot.reliability(Y, dict(zip(NAMES, P.T, strict=True)), ax=ax).get_legend().get_texts


def draw_as_metrics(ax):
    plot.metric_map(analysis.Table(P[:8, :2], NAMES, [1, 2]), ax=ax)
    return lambda: ax.texts


@pytest.mark.parametrize("draw", [draw_as_members, draw_as_curves, draw_as_metrics])
def test_names_stay_text_without_a_warning_or_a_change_of_style(ax, draw):
    style = dict(dict.items(matplotlib.rcParams))
    labels = draw(ax)
    ax.figure.canvas.draw()
    shown = texts(labels())
    assert {"$a_{$", "_hidden", r"a\nb\udcff", f"{'x' * 15}…{'x' * 14}1"} <= set(shown)
    assert len(set(shown)) == len(NAMES)
    assert dict(dict.items(matplotlib.rcParams)) == style


def test_the_map_labels_each_metrics_point_and_no_labels_overlap(ax):
    result = analysis.metric_map(analysis.normalized_scores(P, Y), "rank")
    plot.metric_map(result, ax=ax).figure.canvas.draw()
    for label in ax.texts:
        assert label.xy == tuple(result.coordinates[label.get_text(), axis] for axis in (1, 2))
    boxes = [matplotlib.text.Text.get_window_extent(label) for label in ax.texts]
    assert len(boxes) == len(analysis.METRICS)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


PLAIN = ensel.select(P, Y, "brier", steps=3)
BACKWARDS = pd.Series(Y, range(200, 0, -1))


@pytest.mark.parametrize(
    ("function", "arguments", "options", "message"),
    [
        (plot.reliability, (Y, P[:, 0] * 9), {}, "no meaning for regression"),
        (plot.reliability, (Y, {}), {}, "empty"),
        (plot.reliability, (Y, {1: P[:, 0], 2: P[:9, 0]}), {}, "same rows"),
        (plot.reliability, (Y[:9], P[:, 0]), {}, "200 rows, but y has 9"),
        (plot.reliability, (Y, P[:, 0]), {"positive": 2}, "one of the classes"),
        (plot.reliability, (BACKWARDS, pd.Series(P[:, 0])), {}, "indexes"),
        (plot.trajectory, (ensel.select(P, Y, "brier", bags=2),), {}, "no trajectory"),
        (plot.trajectory, (PLAIN, P), {}, "both predictions and y"),
        (plot.trajectory, (PLAIN,), {"sample_weight": Y}, "both predictions and y"),
        (plot.trajectory, (PLAIN, P, Y), {"metric": "auc"}, "share one axis"),
        (plot.trajectory, (PLAIN, P, Y[:9]), {}, "200 rows, but y has 9"),
        (plot.trajectory, (PLAIN, {}, Y), {}, "lacks the model"),
        (plot.trajectory, (PLAIN, P * np.nan, Y), {}, "model '?[0-9]"),
        (plot.trajectory, (PLAIN, pd.DataFrame(P), BACKWARDS), {}, "indexes"),
        (plot.weights, (P,), {}, "must be an Ensemble"),
        (plot.weights, (PLAIN, ["a"]), {}, "families has 1"),
        (plot.weights, (PLAIN,), {"max_bars": 1}, "max_bars"),
        (plot.weights, (PLAIN,), {"ax": "left"}, "ax must be"),
        (plot.metric_map, (P,), {}, "ensel.analysis.metric_map"),
        (plot.metric_map, (analysis.Table(P[:1, :3], ["f1"], [1, 2, 3]),), {}, "3 dimensions"),
    ],
)
def test_a_plot_without_meaning_is_refused_before_drawing(
    ax, function, arguments, options, message
):
    with pytest.raises((TypeError, ValueError), match=message):
        function(*arguments, **{"ax": ax} | options)
    assert not ax.has_data()
