"""An ensemble from a file's contents. Every fault is found here, and none left for `predict`."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._core.calibration import ModelMaps
from ensel._ensemble.ensemble import Ensemble, Part
from ensel._inputs.arguments import MAX_WEIGHT, Floats
from ensel._inputs.metric import Metric
from ensel._inputs.predictions import Layout
from ensel._saving._field import Field
from ensel._saving._file import CLASS_TYPES, MAX_BYTES
from ensel.calibration import Beta, Isotonic, Platt, Temperature, VennAbers
from ensel.calibration._calibrator import Calibrator
from ensel.calibration._fitting import FittedModels

Classes = NDArray[Any] | None


def read_ensemble(contents: dict[str, Any]) -> Ensemble:
    """Return the ensemble that a file's contents describe."""
    file = Field(contents)
    file.fields(
        *("metric", "score", "threshold", "stopped_early", "settings", "classes", "layout"),
        *("order", "trajectory", "parts", "output"),
    )
    layout = _read_layout(file["layout"])
    classes = file["classes"].optional(_read_classes, layout)
    metric_name, metric_options = _read_metric(file["metric"], classes)
    order, trajectory = _read_picks(file["order"], file["trajectory"], layout)
    parts = tuple(_read_part(part, layout, classes) for part in file["parts"].items())
    file["parts"].require(parts, "a list of at least one part")
    return Ensemble(
        score=file["score"].score(),
        order=order,
        trajectory=trajectory,
        classes=classes,
        threshold=file["threshold"].optional(Field.score),
        stopped_early=file["stopped_early"].flag(),
        _parts=parts,
        _layout=layout,
        _metric_name=metric_name,
        _metric_options=metric_options,
        _output=file["output"].optional(_read_output, layout, classes),
        _settings=file["settings"].mapping(),
    )


def _read_layout(field: Field) -> Layout:
    count, shape, axis, names = field.fields("n_models", "row_shape", "model_axis", "names")
    n_models = count.whole(1)
    row_shape = tuple(size.whole(1) for size in shape.items())
    shape.require(len(row_shape) <= 1, "empty, or one number of columns")
    return Layout(n_models, row_shape, names.optional(Field.labels, n_models), axis.whole(0, 1))


def _read_classes(field: Field, layout: Layout) -> NDArray[Any]:
    dtype, listed = field.fields("dtype", "labels")
    name = dtype.choice(CLASS_TYPES)
    labels = listed.labels(max((*layout.row_shape, 2)))
    classes = np.fromiter(labels, object, len(labels))
    if name == "object":
        return classes
    if name == "str":  # NumPy pads each text to the longest.
        padded = len(labels) * max(len(str(label)) for label in labels)
        listed.require(padded <= MAX_BYTES, "shorter")
    try:
        with np.errstate(all="ignore"):
            classes = classes.astype(name)
    except (OverflowError, TypeError, ValueError):
        listed.refuse(f"cannot be held as {name}")
    listed.require(tuple(classes.tolist()) == labels, f"values of type {name}")
    return classes


def _read_metric(field: Field, classes: Classes) -> tuple[str, dict[str, Any] | None]:
    named, given = field.fields("name", "options")
    name, options = named.text(), given.optional(Field.mapping)
    if options is not None:
        try:
            metric = Metric(name, **options)
        except (OverflowError, TypeError, ValueError) as error:
            field.refuse(f"is not a built-in metric with its options ({error})")
        suits = metric._takes_values if classes is None else metric._takes_labels
        named.require(suits, f"a metric of {'values' if classes is None else 'classes'}")
    return name, options


def _read_picks(
    order: Field, trajectory: Field, layout: Layout
) -> tuple[NDArray[np.intp] | None, Floats | None]:
    if order.value is None and trajectory.value is None:
        return None, None
    picks = [pick.whole(0, layout.n_models - 1) for pick in order.items()]
    scores = [score.score() for score in trajectory.items()]
    trajectory.require(len(scores) == len(picks), f"{len(picks)} scores, one a pick")
    return np.array(picks, dtype=np.intp), np.array(scores, dtype=np.float64)


def _read_part(field: Field, layout: Layout, classes: Classes) -> Part:
    listed, models, output = field.fields("counts", "models", "output")
    counts = listed.numbers()
    listed.require(len(counts) == layout.n_models, f"{layout.n_models} numbers, one a model")
    positive = counts[counts != 0]
    listed.require(
        len(positive) > 0 and positive.min() >= 1 / MAX_WEIGHT and positive.max() <= MAX_WEIGHT,
        f"each 0 or from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}, and not all 0",
    )
    maps = models.optional(_read_maps, len(positive), layout, classes)
    return Part(
        counts,
        None if maps is None else FittedModels(maps),
        output.optional(_read_output, layout, classes),
    )


def _read_output(field: Field, layout: Layout, classes: Classes) -> Calibrator:
    maps = _read_maps(field, 1, layout, classes)
    calibrator, _ = _KINDS[field.value["maps"][0][0]["kind"]]
    return calibrator()._adopt(maps, classes)


def _read_maps(field: Field, n_models: int, layout: Layout, classes: Classes) -> ModelMaps:
    count, listed = field.fields("n_classes", "maps")
    n_classes = count.whole(0)
    if classes is None:
        field.require(layout.row_shape in ((), (1,)), "null for several columns of values")
        count.require(n_classes in (0, 2), "0 or 2")
    else:
        count.require(n_classes == len(classes), str(len(classes)))
    models = [[_read_map(one, _KINDS) for one in model.items()] for model in listed.items()]
    listed.require(len(models) == n_models and all(models), f"{n_models} lists, none empty")
    try:
        return ModelMaps(n_classes, models)
    except ValueError as error:
        listed.refuse(f"is not a calibration ({error})")


def _read_map(field: Field, kinds: Collection[str] = ("curve",)) -> dict[str, Any]:
    kind = field["kind"].choice(kinds)
    _, readers = _KINDS[kind]
    field.fields("kind", *readers)
    return {"kind": kind} | {name: read(field[name]) for name, read in readers.items()}


# For each kind of map, the calibrator that fits it and the reader of each of its fields.
_KINDS: dict[str, tuple[Callable[[], Calibrator], dict[str, Callable[[Field], Any]]]] = {
    "sigmoid": (
        Platt,
        {"logit": Field.flag}
        | dict.fromkeys(("scale", "center", "slope", "intercept"), Field.number),
    ),
    "curve": (Isotonic, {"knots": Field.numbers, "values": Field.numbers, "step": Field.flag}),
    "beta": (Beta, dict.fromkeys("abc", Field.number)),
    "softmax": (Temperature, {"temperature": Field.number, "from_logits": Field.flag}),
    "venn_abers": (VennAbers, {"p0": _read_map, "p1": _read_map}),
}
