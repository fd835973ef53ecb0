"""The library's messages, put in terms of flags, files and their rows."""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ensel.io import PredictionFiles

_FLAGS = {
    "classes=": "--classes",
    "groups=": "--group",
    "max_fpr": "--max-fpr",
    "max_models": "--max-models",
    "n_jobs": "--jobs",
    'on_invalid="fill"': "--on-invalid fill",
    "random_state": "--seed",
    "sample_weight": "--weight",
    "time_limit": "--time-limit",
}


def with_flags(message: str) -> str:
    """Name flags where the library names its arguments."""
    message = re.sub(
        r"classes=\[(.*)\]",
        lambda found: "--classes " + re.sub(r"'|(?<=,) ", "", found[1]),
        message,
    )
    for argument, flag in _FLAGS.items():
        message = re.sub(rf"(?<![\w'/]){argument}(?![\w'])", flag, message)
    message = re.sub(
        r"^classes does not apply to (\w+).*",
        r"the labels are classes, but \1 needs numbers; check --metric and --target",
        message,
    )
    message = re.sub(
        r"^(\w+) needs a structured array of \(event, time\).*",
        r"\1 needs survival times; name their column with --target, and the events' with --event",
        message,
    )
    message = re.sub(r"^cv\b", "--cv", message)
    return re.sub(r"^y\b", "the label column (--target)", message)


@contextlib.contextmanager
def blaming(files: "PredictionFiles") -> Iterator[None]:
    """Turn the position of a value at fault into its file and row."""
    try:
        yield
    except ValueError as error:
        message = str(error)
        found = re.match(r"(?:predictions: model '(.*)'|y) (.*?) at row (\d+)(.*)", message, re.S)
        if found and (found[1] is None or found[1] in files.predictions):
            model, fault, row, rest = found.groups()
            subject = "the label" if model is None else f"model {model!r}"
            flag = "--target" if model is None else "--prediction"
            place = files.where(int(row), model)
            message = f"{place}: {subject} {fault}{rest}, or check {flag} and --metric"
        else:
            message = with_flags(message)
        raise ValueError(message) from error
