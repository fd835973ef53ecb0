"""The public reader, and its arguments."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ensel._inputs.arguments import as_real_array, check_choice, check_flag
from ensel._output.warnings import warns_once
from ensel.io._gathering import Gathering
from ensel.io._names import File, Name, names_of_files
from ensel.io._request import Request
from ensel.io._result import PredictionFiles, result_of
from ensel.io._roles import Wishes

Path = str | os.PathLike[str]
Names = str | Sequence[str]


@warns_once
def read(
    files: Path | Iterable[Path | tuple[str, Path]] | Mapping[str, Path],
    *,
    id: Names = (),
    target: Names | Literal[False] = (),
    fold: Names | Literal[False] = (),
    weight: Names = (),
    group: Names = (),
    event: Names = (),
    model: Names = (),
    level: Names = (),
    repeat: Names = (),
    prediction: Names = (),
    ignore: Names = (),
    labels: Path | None = None,
    classes: Iterable[Any] | None = None,
    ordered: bool = False,
    outputs: Iterable[str] | None = None,
    quantiles: ArrayLike | None = None,
    members: Iterable[str] | None = None,
    on_invalid: Literal["raise", "drop", "fill"] = "raise",
    zeros: Literal["gaps", "real"] | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> PredictionFiles:
    """Read models' predictions from files, and align their rows by id.

    A file may hold one model, one column a model, or one row for each id and model. Errors name
    an argument as the ``ensel`` command does: ``--id`` for ``id``.

    Parameters
    ----------
    files : path, list of paths, or dict of name to path
        CSV or TSV, Parquet, Feather or Arrow, JSON Lines, .xlsx, .npy or .npz, compressed or not.
        A list may hold (name, path) pairs too.
    id, target, fold, model, level, repeat : str or list of str, optional
        The column's name in any letter case, or its names if files differ. By default the usual
        names are looked for. If one file has several of the names for ``id`` or ``target``, it
        has an id of several columns, or several targets. ``level`` holds quantile levels, and
        ``repeat`` tells apart the predictions of one row that are to be averaged.
        ``target=False`` reads test files, and ``fold=False`` skips folds.
    weight, group, event : str or list of str, optional
        The column of sample weights, of the rows' groups, or of whether the time in ``target``
        ended with an event. These are never guessed.
    prediction, ignore : str or list of str, optional
        The columns to take as predictions, and to leave out. ``*`` and ``?`` are wildcards.
    labels : path, optional
        A file with the rows' labels, ids, folds or weights, which is believed over the others.
    classes : list, optional
        The classes in order; the last of two is positive. By default, the sorted labels.
    ordered : bool, default False
        Let a model give one value on the scale of the classes, and not a probability for each.
    outputs : list of str, optional
        With ``target=False``, the names of the several targets that each model predicts.
    quantiles : float or list of float, optional
        The levels to read, from rows or from columns such as ``q0.1``. By default, every level
        in the ``level`` column.
    members : list of str, optional
        Read only these models, such as an ensemble's ``members``.
    on_invalid : {"raise", "drop", "fill"}, default "raise"
        What the selection will be told. Unless it is "raise", a model's missing cells and rows
        are NaN, rows without a label are left out, and a member may be absent.
    zeros : {"gaps", "real"}, optional
        What rows are in which every model is exactly 0. By default, their places and labels decide.
    encoding : str, optional
        The encoding of text files. By default it is found: UTF-8, UTF-16 or UTF-32 with a
        byte-order mark, or else Windows-1252, with a warning.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if numbers have thousands separators.

    Returns
    -------
    PredictionFiles

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "oof_tree.csv")
    ...     _ = path.write_text("id;label;p\\n007;no;0,25\\n008;yes;0,5\\n")
    ...     found = read(path)
    >>> found.predictions, found.ids.tolist(), found.y.tolist()
    ({'tree': array([0.25, 0.5 ])}, ['007', '008'], ['no', 'yes'])
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be '.' or ','; got {decimal!r}")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is unknown; try cp1250 or shift_jis") from None
    if outputs is not None and target is not False:
        raise ValueError("outputs applies to test files, with target=False; use target instead")
    wishes = Wishes(
        id=_listed(id),
        target=_listed(target),
        event=_listed(event),
        fold=_listed(fold),
        weight=_listed(weight),
        group=_listed(group),
        model=_listed(model),
        level=_listed(level),
        repeat=_listed(repeat),
        prediction=_listed(prediction),
        ignore=_listed(ignore),
    )
    request = Request(
        wishes=wishes,
        labels_path=None if labels is None else os.fsdecode(labels),
        needs_labels=target is not False,
        needs_folds=fold is not False,
        classes=None if classes is None else np.asarray(list(classes)).tolist(),
        are_classes_ordered=check_flag("ordered", ordered),
        outputs=[] if outputs is None else _listed(outputs),
        quantiles=[]
        if quantiles is None
        else as_real_array("quantiles", quantiles).astype(float).ravel().tolist(),
        members=None if members is None else list(map(str, members)),
        allows_gaps=check_choice("on_invalid", on_invalid, ("raise", "drop", "fill")) != "raise",
        zeros=None if zeros is None else check_choice("zeros", zeros, ("gaps", "real")),
        encoding=encoding,
        decimal=decimal,
    )
    return result_of(Gathering(_as_files(files), request))


def _listed(names: str | Iterable[str] | Literal[False]) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _as_files(given: Any) -> list[File]:
    if isinstance(given, str | os.PathLike):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else given
    pairs = [entry if isinstance(entry, tuple) else (None, entry) for entry in entries]
    if not pairs:
        raise ValueError("files is empty; give at least one file of predictions")
    paths = [os.fsdecode(path) for _, path in pairs]
    return [
        File(path, found) if name is None else File(path, Name(name, name), is_named=True)
        for (name, _), path, found in zip(pairs, paths, names_of_files(paths), strict=True)
    ]
