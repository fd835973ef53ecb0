"""The calls that judge, compare and draw."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

import ensel
from ensel import analysis, combine

from .. import stackers
from .call import Call, Yardstick
from .inputs import Inputs


def stacker_in_folds(fit: Callable[..., stackers.Predict], predictions: Any, y: Any) -> Yardstick:
    def run() -> list[Any]:
        folds = KFold(5, shuffle=True, random_state=0).split(y)
        return [fit(predictions[train], y[train])(predictions[test]) for train, test in folds]

    return Yardstick("the stacker in five folds", run)


def of_validation(data: Inputs) -> Iterator[Call]:
    logistic = stacker_in_folds(stackers.logistic, data.p, data.y)
    ridge = stacker_in_folds(stackers.ridge, data.values, data.truth)
    for metric, peer in (("log_loss", logistic), ("roc_auc", logistic), ("rmse", ridge)):
        problem = data.by_metric(metric).arguments
        folds = ensel.cross_validate(*problem)
        is_near = partial(np.isclose, ensel.blend(*problem).score, rtol=0.1)
        run = partial(ensel.cross_validate, *problem)
        yield Call("cross_validate", metric, run, peer, lambda own, f=is_near: f(own.pooled))
        same = folds.pooled.__eq__
        run = partial(ensel.contributions, *problem)
        yield Call("contributions", metric, run, peer, lambda own, f=same: f(own.validation.pooled))
        run = partial(ensel.frontier, *problem)
        yield Call("frontier", metric, run, peer, lambda own, f=same: f(own[-1].score))
        plain = ensel.cross_validate(*problem, method=combine.average)
        run = partial(folds.gain, plain)
        yield Call("CrossValidation.gain", metric, run, data.read, lambda gain: gain.high > 0)
        yield Call("score_models", metric, partial(ensel.score_models, *problem), data.read)


def of_baselines(data: Inputs) -> Iterator[Call]:
    problem = data.p, data.y, "log_loss"
    for method in (combine.average, combine.best, combine.bayesian_average):
        yield Call(f"combine.{method.__name__}", "", partial(method, *problem), data.read)
    for method in (combine.rank_average, combine.vote):
        yield Call(
            f"combine.{method.__name__}", "", partial(method, data.p, data.y, "roc_auc"), data.read
        )
    for method in (combine.stack, combine.tuned_stack, combine.advisor_perceptron, combine.compare):
        peer = (
            stacker_in_folds(stackers.logistic, *problem[:2])
            if method is combine.compare
            else data.logistic
        )
        yield Call(f"combine.{method.__name__}", "", partial(method, *problem), peer)
    run = partial(combine.partition, *problem, X=data.values[:, :4])
    yield Call("combine.partition", "", run, data.logistic)
    is_mean = partial(np.allclose, data.p.mean(axis=1), atol=1e-6)
    run = partial(combine.average(*problem).predict, data.p)
    yield Call("Combination.predict", "average", run, data.read, is_mean)
    run = partial(combine.rank_average(data.p, data.y, "roc_auc").predict, data.p)
    yield Call("Combination.predict", "ranks", run, data.read)


def of_analysis_and_plots(data: Inputs) -> Iterator[Call]:
    from matplotlib import pyplot

    from ensel import plot

    p, y, fit = data.p, data.y, data.blend
    scores = analysis.normalized_scores(p, y)
    families = [f"family {model % 3}" for model in range(p.shape[1])]
    tables: list[tuple[Any, ...]] = [
        (analysis.normalized_scores, p, y),
        (analysis.family_scores, scores, families),
        (analysis.family_weights, {"log_loss": ensel.select(p, y, "log_loss")}, families),
        (analysis.metric_correlations, scores),
        (analysis.metric_map, scores),
    ]
    for function, *arguments in tables:
        yield Call(f"analysis.{function.__name__}", "", partial(function, *arguments), data.read)

    def rendered(draw: Callable[..., Any], *arguments: Any) -> None:
        draw(*arguments)
        pyplot.gcf().savefig(data.folder / "figure.png")
        pyplot.close("all")

    peer = Yardstick("a line plot", partial(rendered, pyplot.plot, range(100)))
    worth = ensel.contributions(p, y, "log_loss")
    forecasts = ensel.blend_forecasts(**data.forecasts[0], metric="mae")
    past = data.forecasts[0] | {"metric": ensel.Metric("pinball", quantiles=(0.1, 0.5, 0.9))}
    past["predictions"] = past["predictions"][..., None] + np.float32([-1.3, 0, 1.3])
    figures: list[tuple[Any, ...]] = [
        (plot.contributions, worth),
        (plot.coverage, ensel.blend_forecasts(**past)),
        (plot.error_correlation, p, y, "log_loss"),
        (plot.frontier, ensel.frontier(p, y, "log_loss")),
        (plot.gains, dict(list(worth.gain.items())[:5])),
        (plot.metric_map, analysis.metric_map(scores)),
        (plot.predicted_against_actual, data.truth, data.values[:, 0]),
        (plot.reliability, y, p[:, 0]),
        (plot.residuals, data.truth, data.values[:, 0]),
        (plot.trajectory, ensel.select(p, y, "log_loss"), p, y),
        (plot.weights, fit),
        (plot.weights_over_time, forecasts),
    ]
    for draw, *arguments in figures:
        yield Call(f"plot.{draw.__name__}", "", partial(rendered, draw, *arguments), peer)
    page = data.folder / "report.html"
    yield Call("plot.report", "", partial(plot.report, fit, p, y, page, metric="log_loss"), peer)
    yield Call("plot.forecast_report", "", partial(plot.forecast_report, forecasts, page), peer)
