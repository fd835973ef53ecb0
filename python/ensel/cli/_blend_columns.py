"""A blend, as the columns of a file."""

import argparse
import re
from typing import TYPE_CHECKING, Any

import numpy as np

import ensel
from ensel._inputs.arguments import Floats

if TYPE_CHECKING:
    from ensel.io import PredictionFiles


def blend_columns(
    blend: Any, ensemble: ensel.Ensemble, files: "PredictionFiles", options: argparse.Namespace
) -> dict[str, Any]:
    """Return the ids, and then the predictions: laid out as the files' were, if those were long."""
    ids = {name or "id": column for name, column in (files.id_columns or {}).items()}
    if files._level_name is not None and files.quantiles is not None:
        ids = {name: np.repeat(column, len(files.quantiles)) for name, column in ids.items()}
        if files._level_name == "output_type_id":
            ids["output_type"] = np.full(blend.size, "quantile")
        ids[files._level_name] = np.tile(files.quantiles, len(blend))
        columns = {options.column or "value": blend.ravel()}
    else:
        columns = _named(blend, ensemble, files, options)
    if shared := ids.keys() & columns.keys():
        raise ValueError(f"the ids' column is called {shared.pop()!r} too; change --column")
    return ids | columns


def _named(
    blend: Any, ensemble: ensel.Ensemble, files: "PredictionFiles", options: argparse.Namespace
) -> dict[str, Any]:
    classes, sample = ensemble.classes, files._sample_columns if options.same_columns else None
    is_binary = classes is not None and len(classes) == 2 and not files.outputs
    if blend.ndim == 2 and (blend.shape[1] == 1 or is_binary):
        blend = blend[:, -1]
    if is_binary and not options.decide and sample is not None and len(sample) == 2:
        blend = np.column_stack([1 - blend, blend])
    start, labels = "prob_", list(range(blend[0].size)) if classes is None else classes.tolist()
    if files.outputs or files.quantiles:
        start, labels = ("", files.outputs) if files.outputs else ("q", files.quantiles)
    if sample is not None:
        return _as_in_sample(blend.reshape(len(blend), -1), labels, sample, options.labels)
    if blend.ndim == 1:
        return {options.column or "prediction": blend}
    start = start if options.column is None else options.column
    return {f"{start}{label}": column for label, column in zip(labels, blend.T, strict=True)}


def _as_in_sample(
    blend: Floats, labels: list[Any], sample: tuple[str, ...], path: str
) -> dict[str, Any]:
    """Give each of a sample submission's columns the class or target that it is named for."""
    if len(sample) == blend.shape[1] == 1:
        return {sample[0]: blend[:, 0]}
    endings = [labels, range(len(labels)), range(1, len(labels) + 1)]
    for own in endings if len(sample) == blend.shape[1] else ():
        words = [_word(label) for label in own]
        for start in {_word(sample[0]).removesuffix(word) for word in words}:
            names = [start + word for word in words]
            if sorted(names) == sorted(map(_word, sample)):
                return {name: blend[:, names.index(_word(name))] for name in sample}
    wanted = "one column" if blend.shape[1] == 1 else f"a column for each of {labels}"
    raise ValueError(
        f"{path} has the columns {list(sample)}, but the blend needs {wanted}; leave out "
        "--same-columns, and name the output with --column"
    )


def _word(name: Any) -> str:
    return re.sub(r"[ _.]", "_", str(name).casefold())
