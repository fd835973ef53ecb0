"""The calls that fit an ensemble, and those of the ensembles that they return."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import ensel

from .. import numpy_loop
from .call import Call, Yardstick
from .inputs import Inputs, Problem, one_read

STEPS = 25
METRICS = ("log_loss", "roc_auc", "f1", "rmse", "mae")


def numpy_selection(problem: Problem) -> Yardstick:
    predictions, y, metric = problem.arguments
    models, target = numpy_loop.prepare(predictions.swapaxes(0, 1).copy(), y, metric)
    return Yardstick("the NumPy loop", partial(numpy_loop.select, models, target, metric, STEPS))


def beats_one_model(problem: Problem, fit: ensel.Ensemble) -> bool:
    alone = ensel.select(*problem.arguments, steps=1, **problem.keywords).score
    return bool(
        fit.score >= alone if problem.arguments[2] in ("roc_auc", "f1") else fit.score <= alone
    )


def of_recipes(data: Inputs) -> Iterator[Call]:
    plain = {metric: data.by_metric(metric) for metric in METRICS}
    loops = {metric: numpy_selection(problem) for metric, problem in plain.items()}
    for form, problem in (plain | data.other_forms()).items():
        metric = problem.arguments[2]
        loop = loops[metric if isinstance(metric, str) else "mae"]
        recipes: list[tuple[Any, dict[str, Any], Yardstick]] = [
            (ensel.blend, {}, problem.stacker),
            (ensel.auto_select, {}, problem.stacker),
            (ensel.select, {"steps": STEPS}, loop),
        ]
        if form not in ("roc_auc", "f1"):
            recipes.append((ensel.fit_weights, {}, problem.stacker))
        for recipe, options, peer in recipes:
            run = partial(recipe, *problem.arguments, **problem.keywords, **options)
            yield Call(recipe.__name__, form, run, peer, partial(beats_one_model, problem))

    def by_selector() -> float:
        selector = ensel.Selector(data.p, data.y, "log_loss")
        for _ in range(STEPS):
            selector.add(selector.best()[0])
        return selector.score

    last = ensel.select(data.p, data.y, "log_loss", steps=STEPS).trajectory[-1]
    yield Call("Selector", "log_loss", by_selector, loops["log_loss"], last.__eq__)


def of_ensembles(data: Inputs) -> Iterator[Call]:
    forms = {"log_loss": data.by_metric("log_loss"), "rmse": data.by_metric("rmse")}
    for form, problem in (forms | data.other_forms()).items():
        if form in ("weights", "groups"):
            continue
        given, y, metric = problem.arguments
        fit = ensel.blend(given, y, metric, **problem.keywords)

        def scores_as_fitted(
            predicted: Any, fit: Any = fit, y: Any = y, metric: Any = metric
        ) -> Any:
            # A gap is filled by the median in fitting, and later by a stand-in.
            return np.isclose(ensel.score_models([predicted], y, metric)[0], fit.score, rtol=0.01)

        yield Call(
            "Ensemble.predict", form, partial(fit.predict, given), data.read, scores_as_fitted
        )
        if form == "3 quantiles":
            yield Call("Ensemble.recalibrate", form, partial(fit.recalibrate, given, y), data.read)
    mean = ensel.select(data.p, data.y, "log_loss")
    is_mean = partial(np.allclose, data.p @ mean.weights)
    yield Call("Ensemble.predict", "a mean", partial(mean.predict, data.p), data.read, is_mean)
    fit, path = data.blend, data.folder / "ensemble.json"
    predicted = fit.predict(data.p)
    is_decided = partial(np.array_equal, predicted >= 0.5)
    yield Call("Ensemble.decide", "", partial(fit.decide, data.p), data.read, is_decided)
    is_first = partial(np.allclose, predicted[0])
    yield Call(
        "Ensemble.predict_one",
        "",
        partial(fit.predict_one, data.p[0, list(fit.members)]),
        data.read,
        is_first,
    )
    yield Call("Ensemble.save", "", partial(fit.save, path), data.read)
    yield Call("load", "", partial(ensel.load, path), data.read, lambda own: own.score == fit.score)
    yield Call("Ensemble.to_onnx", "", partial(fit.to_onnx, path.with_suffix(".onnx")), data.read)


def of_forecasts(data: Inputs) -> Iterator[Call]:
    import pandas as pd

    past, new = data.forecasts
    cells, y = past["predictions"], past["y"]
    read = one_read(cells)

    def beats_first_model(fit: ensel.ForecastEnsemble) -> bool:
        return bool(fit.backtest.pooled < abs(cells[:, 0] - y).mean())

    times = {name: past[name] for name in ("issued", "due", "series")}
    frame = pd.DataFrame(cells).add_prefix("m").assign(y=y, **times)
    spread = cells[..., None] + np.float32([-1.3, 0, 1.3])
    pinball = ensel.Metric("pinball", quantiles=(0.1, 0.5, 0.9))
    of_arrays = partial(ensel.blend_forecasts, **past, metric="mae")
    of_frame = partial(ensel.blend_forecasts, frame, "y", "mae", **{name: name for name in times})
    of_quantiles = partial(ensel.blend_forecasts, spread, y, pinball, **times)
    yield Call("blend_forecasts", "mae", of_arrays, read, beats_first_model)
    yield Call("blend_forecasts", "pandas", of_frame, read, beats_first_model)
    yield Call("blend_forecasts", "3 quantiles", of_quantiles, one_read(spread), beats_first_model)
    fit = of_arrays()
    yield Call("ForecastEnsemble.update", "one date", partial(fit.update, **new), read)
    next_date = partial(fit.predict, new["predictions"], series=new["series"])
    yield Call("ForecastEnsemble.predict", "one date", next_date, read)
    yield Call("ForecastEnsemble.save", "", partial(fit.save, data.folder / "forecasts.json"), read)
