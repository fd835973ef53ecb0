"""Blend the members' test predictions, and write them with their ids. Only the members'
files are needed: oof_lgbm.csv pairs with pred_lgbm.csv, sub_lgbm.csv or test_lgbm.csv."""

import argparse
import functools
import io
import sys
from typing import Any

import ensel
from ensel._output.text import counted
from ensel.cli import _forecasts
from ensel.cli._account import mention_account, show_account
from ensel.cli._ensembles import add_unlike_argument, member_predictions
from ensel.cli._gaps import filling
from ensel.cli._inputs import add_file_arguments, read_files
from ensel.cli._messages import locating_errors, naming_flag
from ensel.cli._outputs import check_outputs
from ensel.cli._terminal import print_json, print_out

SUMMARY = "blend the members' test predictions"
EXAMPLE = """example:
  ensel predict ensemble.json pred_*.csv --output blend.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "ensemble", metavar="ENSEMBLE", help="the JSON file from blend, select, update or calibrate"
    )
    add("-o", "--output", metavar="FILE", help=".csv, .tsv or .parquet (default: print CSV)")
    add("--column", metavar="NAME", help="the output's name, or the start of its classes' names")
    add("--decide", action="store_true", help="write the predicted class, not probabilities")
    add("--ids", dest="labels", metavar="FILE", help="a file of ids, for files that have none")
    add("--same-columns", action="store_true", help="name the output as the --ids file does")
    formulas = functools.partial(
        parser.add_mutually_exclusive_group().add_argument, action="store_const", dest="escape"
    )
    formulas("--escape-formulas", const=True, help="put ' before ids that look like formulas")
    formulas("--keep-formulas", const=False, help="write those ids, and all other text, as it is")
    add_unlike_argument(parser)
    add("--json", action="store_true", help="print a summary as JSON; needs --output")
    add_file_arguments(
        parser, without=("target", "fold", "weight", "group", "event", "labels", "classes", "zeros")
    )


def run(options: argparse.Namespace) -> None:
    if options.json and options.output is None:
        raise ValueError("--json needs --output, for the predictions themselves")
    if options.same_columns and (options.labels is None or options.column is not None):
        raise ValueError("--same-columns needs --ids, such as a sample submission, and no --column")
    check_outputs(options, output=options.output)
    ensemble: Any = ensel.load(options.ensemble)
    is_of_forecasts = isinstance(ensemble, ensel.ForecastEnsemble)
    with naming_flag("labels", "ids"):
        if is_of_forecasts:
            files = _forecasts.read_for(ensemble, options, target=False, forecasts=True)
        else:
            files = read_files(options, ensemble, members=ensemble.members, target=False)
    check_outputs(options, files.columns or (), output=options.output)
    if options.decide and ensemble.classes is None and not files.outputs:
        raise ValueError(f"--decide needs classes, but {options.ensemble} predicts numbers")
    if options.decide and is_of_forecasts:
        raise ValueError("an ensemble of forecasts gives probabilities; leave out --decide")
    with locating_errors(files):
        if is_of_forecasts:
            blend = _forecasts.predict(ensemble, files)
        else:
            apply = ensemble.decide if options.decide else ensemble.predict
            predictions = member_predictions(ensemble, files)
            blend = apply(predictions, on_unlike=options.on_unlike, **filling(predictions))

    columns = files.table(blend, options.column, same_columns=options.same_columns)
    labels = list(columns)[len(files.id_columns or ()) :]
    write = functools.partial(ensel.io.write, escape_formulas=options.escape, labels=labels)
    if options.output is not None:
        write(options.output, columns, encoding=files.encoding)
    elif sys.stdout.isatty():
        write(text := io.BytesIO(), columns)
        print_out(*text.getvalue().decode().removesuffix("\n").split("\n"))
    else:
        write(sys.stdout.buffer, columns, encoding=files.encoding)
    n_rows = len(next(iter(columns.values())))
    if options.json or options.output is None:
        sys.stdout.flush()
        mention_account(files)
    if options.json:
        print_json({"output": options.output, "rows": n_rows, "columns": list(columns)})
    elif options.output is not None:
        show_account(files)
        members = counted(len(ensemble.members), "member")
        print_out(f"Wrote {counted(n_rows, 'row')}, blended from {members}, to {options.output}.")
