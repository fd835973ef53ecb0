"""Blend the members' test predictions, and write them with their ids. Only the members'
files are needed: oof_lgbm.csv pairs with pred_lgbm.csv, sub_lgbm.csv or test_lgbm.csv."""

import argparse
import io
import sys
from typing import Any

import ensel
from ensel._inputs.arguments import Floats
from ensel._output.text import counted
from ensel.cli._inputs import add_file_arguments, member_predictions, read_files
from ensel.cli._messages import blaming
from ensel.cli._outputs import check_outputs
from ensel.cli._terminal import say, say_json

SUMMARY = "blend the members' test predictions"
EXAMPLE = """example:
  ensel predict ensemble.json pred_*.csv --output blend.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ensemble", metavar="ENSEMBLE", help="the JSON file from select or calibrate")
    add("-o", "--output", metavar="FILE", help=".csv, .tsv or .parquet (default: print CSV)")
    add("--column", metavar="NAME", help="the output's name, or the start of its classes' names")
    add("--decide", action="store_true", help="write the predicted class, not probabilities")
    add("--ids", dest="labels", metavar="FILE", help="a file of ids, for files that have none")
    add(
        "--escape-formulas",
        action="store_true",
        help="put ' before text that a spreadsheet would run as a formula",
    )
    add("--json", action="store_true", help="print a summary as JSON; needs --output")
    add_file_arguments(parser, without=("target", "fold", "weight", "labels", "classes"))


def run(options: argparse.Namespace) -> None:
    if options.json and options.output is None:
        raise ValueError("--json needs --output, for the predictions themselves")
    check_outputs(options, output=options.output)
    ensemble = ensel.load(options.ensemble)
    if options.decide and ensemble.classes is None:
        raise ValueError(f"--decide needs classes, but {options.ensemble} predicts numbers")
    files = read_files(options, ensemble, members=ensemble.members, target=False)
    with blaming(files):
        blend = ensemble.predict(member_predictions(ensemble, files))

    columns = _as_columns(blend, ensemble, options)
    if files.ids is not None:
        id_name = files.id_name or "id"
        if id_name in columns:
            raise ValueError(f"the ids' column is called {id_name!r} too; change --column")
        columns = {id_name: files.ids, **columns}
    if options.output is not None:
        ensel.io.write(options.output, columns, escape_formulas=options.escape_formulas)
    elif sys.stdout.isatty():
        ensel.io.write(text := io.BytesIO(), columns, escape_formulas=options.escape_formulas)
        say(*text.getvalue().decode().removesuffix("\n").split("\n"))
    else:
        ensel.io.write(sys.stdout.buffer, columns, escape_formulas=options.escape_formulas)
    if options.json:
        say_json({"output": options.output, "rows": len(blend), "columns": list(columns)})
    elif options.output is not None:
        members = counted(len(ensemble.members), "member")
        say(f"Wrote {counted(len(blend), 'row')}, blended from {members}, to {options.output}.")


def _as_columns(
    blend: Floats, ensemble: ensel.Ensemble, options: argparse.Namespace
) -> dict[str, Any]:
    classes, name = ensemble.classes, options.column or "prediction"
    if blend.ndim == 2 and (blend.shape[1] == 1 or (classes is not None and len(classes) == 2)):
        blend = blend[:, -1]
    if classes is not None and options.decide:
        cut = 0.5 if ensemble.threshold is None else ensemble.threshold
        return {name: classes[(blend >= cut).astype(int) if blend.ndim == 1 else blend.argmax(1)]}
    if blend.ndim == 1:
        return {name: blend}
    start = "prob_" if options.column is None else options.column
    labels = range(blend.shape[1]) if classes is None else classes.tolist()
    return {f"{start}{label}": column for label, column in zip(labels, blend.T, strict=True)}
