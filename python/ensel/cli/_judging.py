"""The flags that choose folds, and scores on rows that a fit did not see."""

import argparse
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import ensel
from ensel._output.progress import activity
from ensel._output.text import counted
from ensel.cli._gaps import filling
from ensel.cli._terminal import figure, say, say_table

if TYPE_CHECKING:
    from ensel.io import PredictionFiles

_DEFAULT_FOLDS = 5
_MAX_FILE_FOLDS = 100


def add_fold_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cv",
        type=int,
        metavar="N",
        help="cross-validate on N new folds, or not at all if 0 "
        f"(default: the files' folds, or else {_DEFAULT_FOLDS})",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for random draws (0)")


def fold_settings(options: argparse.Namespace) -> dict[str, Any]:
    """Return what the reader needs to know: the files' folds do not matter under --cv."""
    if options.cv is None:
        return {}
    if options.fold:
        raise ValueError("--fold and --cv both choose the folds; give only one")
    if options.cv < 0 or options.cv == 1:
        raise ValueError(f"--cv must be 0, or at least 2; got {options.cv}")
    return {"fold": False}


class Comparison(NamedTuple):
    """Several methods' scores on the same folds."""

    metric: ensel.Metric
    folds_from: str
    scores: dict[str, list[float]]

    @property
    def means(self) -> dict[str, float]:
        return {label: float(np.mean(scores)) for label, scores in self.scores.items()}

    def as_json(self) -> dict[str, Any]:
        scores = {
            label.replace(" ", "_"): {"mean": mean, "folds": self.scores[label]}
            for label, mean in self.means.items()
        }
        return {"metric": self.metric.name, "folds_from": self.folds_from, **scores}

    def show(self) -> None:
        """Print each mean, and in how many folds the first method beat that one."""
        (first, own), *_ = self.scores.items()
        sign, direction = (1, "higher") if self.metric.greater_is_better else (-1, "lower")
        folds = f"the files' {len(own)}" if self.folds_from == "files" else f"{len(own)} random"
        say("", f"Cross-validated {self.metric.name} on {folds} folds ({direction} is better):")
        rows = []
        for label, mean in self.means.items():
            wins = np.count_nonzero(sign * np.subtract(own, self.scores[label]) > 0)
            note = f" (beaten in {wins} of {counted(len(own), 'fold')})"
            rows.append([figure(mean), label + ("" if label == first else note)])
        say_table(rows)


def compare(
    methods: Mapping[str, Callable[..., Any]],
    predictions: Mapping[Any, Any],
    files: "PredictionFiles",
    metric: ensel.Metric,
    options: argparse.Namespace,
) -> Comparison | None:
    """Fit every method anew in each fold, and score it on the rest of the rows."""
    if options.cv == 0:
        return None
    cv: Any = _DEFAULT_FOLDS if options.cv is None else options.cv
    if files.folds is not None:
        names, folds = np.unique(files.folds, return_inverse=True)
        if not 2 <= len(names) <= _MAX_FILE_FOLDS:
            raise ValueError(
                f"the files' fold column has {counted(len(names), 'value')}, and 2 to "
                f"{_MAX_FILE_FOLDS} are needed; check --fold, or draw new folds with --cv 5"
            )
        cv = [(folds != k, folds == k) for k in range(len(names))]
    scores, rows = {}, of_rows(files) | filling(predictions)
    for label, method in methods.items():
        seed = {"random_state": options.seed} if isinstance(cv, int) else {}
        with activity(f"cross-validating the {label}"):
            result = ensel.cross_validate(
                predictions, files.y, metric, method=method, cv=cv, **seed, **rows
            )
        cv, scores[label] = result.splits, result.scores.tolist()
    return Comparison(metric, "random" if files.folds is None else "files", scores)


def of_rows(files: "PredictionFiles") -> dict[str, Any]:
    """Return the arguments that go with the labels."""
    arguments = {"classes": files.classes, "sample_weight": files.sample_weight}
    return arguments if files.groups is None else arguments | {"groups": files.groups}
