"""What blend, update and predict do with files that have issue and due dates."""

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

import ensel
from ensel._forecasts.inspection import are_closed, metadata_of, rival_gains, with_settings
from ensel._inputs.arguments import Floats
from ensel._output.html import heaviest_first
from ensel._output.progress import activity
from ensel._output.text import counted
from ensel._output.warnings import warn
from ensel.cli import _times
from ensel.cli._account import show_account
from ensel.cli._comparison import gain_as_json, verdict
from ensel.cli._inputs import read_files
from ensel.cli._messages import locating_errors
from ensel.cli._terminal import figure, print_json, print_out, print_table

if TYPE_CHECKING:
    from ensel.io import PredictionFiles

_MODELS_SHOWN = 15


def obstacle(options: argparse.Namespace, metric: ensel.Metric) -> str | None:
    """Return what asks for a blend of fixed weights, if anything does."""
    for flag in ("max_models", "time_limit", "frontier", "cv", "fold", "group"):
        if getattr(options, flag):
            return f"--{flag.replace('_', '-')}"
    return None if metric._is_row_mean else f"--metric {options.metric}"


def blend(files: "PredictionFiles", metric: ensel.Metric, options: argparse.Namespace) -> None:
    """Fit to the files, and tell of it."""
    delay = _times.delay_of(files)
    with locating_errors(files), activity("going through the dates"):
        rows = _rows(files, delay) | {"classes": files.classes, "n_jobs": options.jobs}
        ensemble = ensel.blend_forecasts(files.predictions, files.y, metric, **rows)  # type: ignore[arg-type]
    settings = {"reading": files.settings, "quantiles": files.quantiles, "delay": delay}
    _finish(with_settings(ensemble, **settings), files, options.output, options)


def update(ensemble: ensel.ForecastEnsemble, options: argparse.Namespace) -> None:
    """Learn from the files too, and tell of it."""
    files = read_for(ensemble, options, forecasts="only")
    delay = max(metadata_of(ensemble).settings.get("delay", 0), _times.delay_of(files))
    with locating_errors(files), activity("going through the dates"):
        rows = _rows(files, delay) | {"n_jobs": options.jobs}
        ensemble = ensemble.update(_models(ensemble, files), files.y, **rows)
    _finish(
        with_settings(ensemble, delay=delay), files, options.output or options.ensemble, options
    )


def read_for(
    ensemble: ensel.ForecastEnsemble, options: argparse.Namespace, **settings: Any
) -> "PredictionFiles":
    """Read the files as those of the fit were read."""
    metadata = metadata_of(ensemble)
    if ensemble.classes is not None:
        settings["classes"] = ensemble.classes
    elif levels := metadata.settings.get("quantiles") or metadata.metric._options.get("quantiles"):
        settings["quantiles"] = levels
    return read_files(options, like=metadata.settings.get("reading"), **settings)


def predict(ensemble: ensel.ForecastEnsemble, files: "PredictionFiles") -> Floats:
    """Return each row's forecast, from no outcome that was due after its issue."""
    models, issued = _models(ensemble, files), files.issued
    if issued is None or not (is_closed := are_closed(ensemble, issued)).any():
        return ensemble.predict(models, issued=issued, series=files.series)
    warn(
        f"{counted(is_closed.sum(), 'row')} of earlier dates get only the models' robust middle, "
        "since the ensemble has learned their future; give the files of new forecasts alone"
    )
    unknown = np.full(files.n_rows, np.nan)
    unlearned = ensel.blend_forecasts(
        models, unknown, metadata_of(ensemble).metric, issued=0, due=1
    )
    forecasts = unlearned.predict(models)
    if not is_closed.all():
        issued = np.where(is_closed, issued.max(), issued)  # So that errors name the files' rows.
        forecasts[~is_closed] = ensemble.predict(models, issued=issued, series=files.series)[
            ~is_closed
        ]
    return forecasts


def _models(ensemble: ensel.ForecastEnsemble, files: "PredictionFiles") -> dict[str, Floats]:
    """Return the files' models, in the shape that the ensemble has even if Python fitted it."""
    shape = metadata_of(ensemble).row_shape or ()
    if shape == (2,) and ensemble.classes is not None:
        return {name: np.column_stack([1 - own, own]) for name, own in files.predictions.items()}
    return files.predictions


def _rows(files: "PredictionFiles", delay: float) -> dict[str, Any]:
    times = {"issued": files.issued, "due": _times.known_at(files, delay), "series": files.series}
    return times | {"sample_weight": files.sample_weight}


def _finish(
    ensemble: ensel.ForecastEnsemble,
    files: "PredictionFiles",
    output: str | None,
    options: argparse.Namespace,
) -> None:
    backtest, metric = ensemble.backtest, metadata_of(ensemble).metric
    has_outcomes = bool(np.isfinite(backtest.pooled))
    if options.report is not None:
        if not has_outcomes:
            raise ValueError("--report needs rows that are open and have an outcome; leave it out")
        from ensel import plot

        with activity("drawing the report"):
            plot.forecast_report(ensemble, options.report)
    gains = rival_gains(ensemble) if has_outcomes and getattr(options, "cv", None) != 0 else {}
    counts = [len(test) for _, test in backtest.splits] if backtest.coverage else None
    coverage = {
        band: float(np.average(own, weights=counts))
        for band, own in backtest.coverage.items()
        if len(own)
    }
    if output is not None:
        ensemble.save(output)
    if options.json:
        scores = {
            "rows": len(backtest.rows),
            "dates": len(backtest.dates),
            "pooled": backtest.pooled if has_outcomes else None,
            "gains": {f"over {label}": gain_as_json(gain) for label, gain in gains.items()},
            "coverage": coverage,
        }
        print_json(
            {
                "metric": metric.name,
                "greater_is_better": metric.greater_is_better,
                "rows": files.n_rows,
                "models": list(files.predictions),
                "classes": None if ensemble.classes is None else ensemble.classes.tolist(),
                "members": ensemble.members,
                "backtest": scores,
                "columns_read": files.columns,
            }
        )
        return
    show_account(files)
    _show_weights(ensemble)
    _show_backtest(ensemble, gains, coverage)
    if written := " and ".join(filter(None, [output, options.report])):
        print_out("", f"Wrote {written}.")


def _show_weights(ensemble: ensel.ForecastEnsemble) -> None:
    members = list(heaviest_first(ensemble.members).items())
    print_out(f"Combined the forecasts of {counted(len(members), 'model')}, whose parts are now:")
    print_table([[f"{weight:+.3f}", str(name)] for name, weight in members[:_MODELS_SHOWN]])
    if n_more := len(members[_MODELS_SHOWN:]):
        print_out(f"  and {n_more:,} more, nearer to 0")
    if metadata_of(ensemble).settings.get("delay"):
        print_out(
            "Some rows are for dates up to their issue, so each outcome counts as known late."
        )


def _show_backtest(
    ensemble: ensel.ForecastEnsemble, gains: dict[str, ensel.Gain], coverage: dict[float, float]
) -> None:
    backtest, metric = ensemble.backtest, metadata_of(ensemble).metric
    if not np.isfinite(backtest.pooled):
        print_out("", "No open row has an outcome, so there is no backtest.")
        return
    rows, dates = counted(len(backtest.rows), "row"), counted(len(backtest.dates), "issue date")
    direction = "higher" if metric.greater_is_better else "lower"
    print_out(
        "",
        f"Backtest of {rows} on {dates}, each forecast from what was due by its issue:",
        f"  {metric.name} {figure(backtest.pooled)} ({direction} is better)",
        *(f"  the {100 * band:g}% band held {share:.0%}" for band, share in coverage.items()),
    )
    if gains:
        print_out("", "Gain of the ensemble (95% interval):")
        print_table([[str(gain), f"over {label}{verdict(gain)}"] for label, gain in gains.items()])
