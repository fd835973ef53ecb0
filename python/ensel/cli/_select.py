"""Select an ensemble from held-out predictions, and cross-validate it beside the best
single model and the plain average."""

import argparse
import functools
from typing import Any

import ensel
from ensel._output.extras import require
from ensel._output.progress import activity
from ensel._output.text import counted
from ensel.cli import _judging, _metrics
from ensel.cli._account import show_account
from ensel.cli._inputs import add_file_arguments, read_files
from ensel.cli._messages import blaming
from ensel.cli._outputs import check_outputs, not_data
from ensel.cli._terminal import figure, say, say_json, say_table

SUMMARY = "choose and weigh models, from their held-out predictions"
EXAMPLE = """example:
  ensel select oof_*.csv --id id --target label --metric roc_auc --output ensemble.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--metric", required=True, metavar="NAME", help=_metrics.METRICS_HELP)
    add("-o", "--output", type=not_data, metavar="JSON", help="save the ensemble, for predict")
    add("--report", type=not_data, metavar="HTML", help="write a page with plots")
    add("--plain", action="store_true", help="plain greedy selection: no bags, no calibration")
    add("--max-models", type=int, metavar="N", help="the most members to have")
    add("--time-limit", type=float, metavar="SECONDS", help="for each selection")
    _judging.add_fold_arguments(parser)
    add("--jobs", type=int, metavar="N", help="threads for selection (default: every CPU)")
    add("--json", action="store_true", help="print the result as JSON")
    add_file_arguments(parser)
    _metrics.add_metric_options(parser)


def run(options: argparse.Namespace) -> None:
    (metric,) = _metrics.metrics_named([options.metric], options)
    check_outputs(options, output=options.output, report=options.report)
    if options.report is not None:
        require("matplotlib", "plot")  # Before the work, and not after it.
    files = read_files(options, **_judging.fold_settings(options))
    assert files.y is not None
    (metric,) = _metrics.metrics_named([options.metric], options, files)
    select = functools.partial(
        ensel.select if options.plain else ensel.auto_select,
        max_models=options.max_models,
        time_limit=options.time_limit,
        n_jobs=options.jobs,
        random_state=options.seed,
    )
    with blaming(files):
        with activity("selecting"):
            ensemble = select(files.predictions, files.y, metric, **_judging.of_rows(files))
        methods = {} if options.cv == 0 else {"ensemble": select, **_baselines()}
        comparison = _judging.compare(methods, files.predictions, files, metric, options)
    if options.report is not None:
        from ensel import plot

        with activity("drawing the report"):
            plot.report(
                ensemble,
                files.predictions,
                files.y,
                options.report,
                metric=metric,
                sample_weight=files.sample_weight,
                scores=None if comparison is None else comparison.means,
            )
    if options.output is not None:
        ensemble.save(options.output)

    result = {
        "metric": metric.name,
        "greater_is_better": metric.greater_is_better,
        "rows": len(files.y),
        "models": list(files.predictions),
        "classes": None if ensemble.classes is None else ensemble.classes.tolist(),
        "members": ensemble.members,
        "threshold": ensemble.threshold,
        "stopped_early": ensemble.stopped_early,
        "selection_score": ensemble.score,
        "cross_validation": None if comparison is None else comparison.as_json(),
        "columns_read": files.columns,
    }
    if options.json:
        say_json(result)
        return
    show_account(files)
    _show(ensemble, len(files.predictions), len(files.y))
    if comparison is None:
        say("", f"{metric.name} on these same rows, which flatters it: {figure(ensemble.score)}")
    else:
        comparison.show()
    if written := " and ".join(filter(None, [options.output, options.report])):
        say("", f"Wrote {written}.")


def _baselines() -> dict[str, Any]:
    from ensel import combine  # It loads scikit-learn, which would slow every command's start.

    return {"best single model": combine.best, "plain average": combine.average}


def _show(ensemble: ensel.Ensemble, n_models: int, n_rows: int) -> None:
    say(f"Selected {len(ensemble.members):,} of {counted(n_models, 'model')}, on {n_rows:,} rows:")
    say_table([[f"{weight:.1%}", name] for name, weight in ensemble.members.items()])
    if ensemble.classes is not None and len(ensemble.classes) == 2:
        cut = "" if ensemble.threshold is None else f", from {ensemble.threshold:.6g} up"
        say(f"The positive class is {ensemble.classes.tolist()[1]!r}{cut}.")
    if ensemble.stopped_early:
        say("The time limit cut the selection short.")
