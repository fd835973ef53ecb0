"""The flags that say how to read files, which the commands share."""

import argparse
import csv
import glob
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

import ensel
from ensel._output.progress import activity
from ensel._output.text import counted

if TYPE_CHECKING:
    from ensel.io import PredictionFiles

File = str | tuple[str, str]

_COLUMNS = {
    "id": "the rows' ids, which align the files; repeat it for several columns",
    "target": "the labels; repeat it for several targets",
    "fold": "the folds",
    "weight": "the rows' weights; never guessed",
    "model": "the models' names, in a long table",
    "level": "the quantile levels, in a long table",
    "repeat": "the repeats of a cross-validation, which are averaged",
    "prediction": "the predictions; * and ? are wildcards",
    "ignore": "a column to leave out; * and ? are wildcards",
}
_SETTINGS = ("labels", "classes", "quantiles", "on_invalid", "zeros", "encoding", "decimal")


def add_file_arguments(parser: argparse.ArgumentParser, *, without: Iterable[str] = ()) -> None:
    """Add the files, and the flags for reading them but those named in ``without``."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, Parquet, Feather, JSONL, xlsx, npy or npz; NAME=FILE names the file's model",
    )
    group = parser.add_argument_group(
        "reading files", "Usual column names are found. Repeat a flag if files differ in a name."
    )
    for name, meaning in _COLUMNS.items():
        if name not in without:
            group.add_argument(f"--{name}", action="append", metavar="COLUMN", help=meaning)
    if "labels" not in without:
        group.add_argument("--labels", metavar="FILE", help="a file with the labels")
    if "classes" not in without:
        group.add_argument(
            "--classes",
            type=lambda text: next(csv.reader([text], skipinitialspace=True), []),
            metavar="A,B,...",
            help="the classes in order; the last of two is positive (default: sorted)",
        )
    group.add_argument(
        "--on-invalid",
        choices=("raise", "fill"),
        help="fill: stand the other models' median in for a missing prediction (default: raise)",
    )
    if "zeros" not in without:
        group.add_argument(
            "--zeros",
            choices=("gaps", "real"),
            help="what rows are in which every model is exactly 0 (default: by the evidence)",
        )
    group.add_argument("--encoding", metavar="NAME", help="of text (default: Unicode, or cp1252)")
    group.add_argument(
        "--decimal", metavar="MARK", help="'.' or ',', if numbers have thousands separators"
    )


def files_given(options: argparse.Namespace) -> list[File]:
    """Return the files, with NAME=FILE split, and patterns expanded where the shell did not."""
    files: list[File] = []
    for text in options.files:
        name, _, path = text.rpartition("=")
        if os.path.exists(text):
            files.append(text)
        elif name and os.path.exists(path):
            files.append((name, path))
        else:
            files += sorted(glob.glob(text)) or [text]
    return files


def read_files(
    options: argparse.Namespace, ensemble: ensel.Ensemble | None = None, **settings: Any
) -> "PredictionFiles":
    """Read the files as the flags say, with an ensemble's classes if there is one."""
    for name in (*_COLUMNS, *_SETTINGS):
        if (value := getattr(options, name, None)) is not None:
            settings.setdefault(name, value)
    if ensemble is not None and ensemble.classes is not None:
        if "classes" in settings:
            raise ValueError("--classes does not apply, since the ensemble has its own")
        settings["classes"] = ensemble.classes
    if ensemble is not None and (
        levels := (ensemble._origin.metric_options or {}).get("quantiles")
    ):
        settings.setdefault("quantiles", levels)
    files = files_given(options)
    with activity(f"reading {counted(len(files), 'file')}"):
        return ensel.io.read(files, **settings)


def member_predictions(ensemble: ensel.Ensemble, files: "PredictionFiles") -> dict[Any, Any]:
    """Return what `predict` takes, even if the ensemble was selected on arrays in Python."""
    predictions = {key: files.predictions[str(key)] for key in ensemble.members}
    shape = ensemble._origin.layout.row_shape
    is_built_in = ensemble._origin.metric_options is not None
    if (
        ensemble.classes is not None
        and is_built_in
        and not ensel.Metric(ensemble._origin.metric_name)._reads_order
    ):
        _check_probabilities(files, [str(key) for key in predictions])
    for key, values in predictions.items():
        if values.ndim == 1 and shape == (2,) and ensemble.classes is not None:
            predictions[key] = np.column_stack([1 - values, values])
        elif shape == (1,):
            predictions[key] = values.reshape(-1, 1)
    return predictions


def _check_probabilities(files: "PredictionFiles", models: list[str]) -> None:
    for model in models:
        values = files.predictions[model]
        if len(outside := np.argwhere((values < 0) | (values > 1))):
            raise ValueError(
                f"{files.where(outside[0, 0], model)}: model {model!r} holds "
                f"{values[tuple(outside[0])]}, but the ensemble blends probabilities from 0 to 1; "
                "rescale or clip them, or check --prediction"
            )
