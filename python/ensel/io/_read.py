"""The public reader: its arguments, and the stages in order."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ensel._inputs.arguments import as_real_array, check_choice, check_flag
from ensel._output.diagnostics import Argument, InputError
from ensel._output.warnings import warns_once
from ensel.io._align import align
from ensel.io._attributes import RowAttributes
from ensel.io._check import checked
from ensel.io._hubs import observations
from ensel.io._layout import ModelFile, Plan, decide
from ensel.io._load import load_in_order
from ensel.io._log import ReadLog, listing, refusal
from ensel.io._models import log_roles, task_of
from ensel.io._options import ReadOptions, Role, key_of, matches
from ensel.io._probe import probe
from ensel.io._reshape import ModelTable, model_tables
from ensel.io._result import PredictionFiles, result_of
from ensel.io._source import Name, Source, find_sources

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
    series: Names = (),
    issued: Names = (),
    due: Names = (),
    prediction: Names = (),
    ignore: Names = (),
    labels: Path | None = None,
    sheet: Names = (),
    classes: Iterable[Any] | None = None,
    ordered: bool = False,
    outputs: Iterable[str] | None = None,
    quantiles: ArrayLike | Literal["all"] | None = None,
    forecasts: bool | Literal["only"] = False,
    members: Iterable[str] | None = None,
    on_invalid: Literal["raise", "drop", "fill"] | None = None,
    zeros: Literal["gaps", "real"] | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    like: Mapping[str, Any] | None = None,
) -> PredictionFiles:
    """Read models' predictions from files, and align their rows by id.

    A file may hold one model, one column a model, or one row for each id and model.

    Parameters
    ----------
    files : path, list of paths, or dict of name to path
        CSV or TSV, Parquet, Feather or Arrow, JSON Lines, .xlsx, .npy or .npz, compressed or not.
        A folder stands for the files in it. A list may hold (name, path) pairs too.
    id, target, fold, model, level, repeat : str or list of str, optional
        The column's name in any letter case, or its names if files differ. By default the usual
        names are looked for. If one file has several of the names for ``id``, ``model`` or
        ``target``, it has an id or a model's name of several columns, or several targets. ``level``
        holds quantile levels, and ``repeat`` tells apart the predictions of one row that are to be
        averaged. ``target=False`` reads test files, and ``fold=False`` skips folds.
    weight, group, event : str or list of str, optional
        The column of sample weights, of the rows' groups, or of whether the time in ``target``
        ended with an event. These are never guessed.
    series, issued, due : str or list of str, optional
        The columns that say what is forecast, when the forecast was made, and for when. They are
        ids too. Those of the usual forecasting tools are found.
    prediction, ignore : str or list of str, optional
        The columns to take as predictions, and to leave out. ``*`` and ``?`` are wildcards.
    labels : path, optional
        A file with the rows' labels, ids, folds or weights, which is believed over the others.
    sheet : str or list of str, optional
        The sheets to read, if a workbook has several tables.
    classes : list, optional
        The classes in order; the last of two is positive. By default, the sorted labels.
    ordered : bool, default False
        Let a model give one value on the scale of the classes, and not a probability for each.
    outputs : list of str, optional
        With ``target=False``, the names of the several targets that each model predicts.
    quantiles : float, list of float or "all", optional
        The levels to read, from rows or from columns such as ``q0.1`` and ``ETS-lo-80``. By
        default, every level in the ``level`` column, or else the point forecasts.
    forecasts : bool or "only", default False
        If the files have ``issued`` and ``due`` (test files need only ``due``), keep the rows whose
        outcome is not known, and any model's gaps, as NaN. With "only", other files are refused.
    members : list of str, optional
        Read only these models, such as an ensemble's ``members``.
    on_invalid : {"raise", "drop", "fill"}, optional
        What the selection will be told. Unless it is "raise", the default, a model's missing cells
        and rows are NaN, rows without a label are left out, and a member may be absent.
    zeros : {"gaps", "real"}, optional
        What rows are in which every model is exactly 0. By default, their places and labels decide.
    encoding : str, optional
        The encoding of text files. By default it is found: UTF-8, UTF-16 or UTF-32 with a
        byte-order mark, or else Windows-1252, with a warning.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if no number in the files shows it.
    like : dict, optional
        The ``settings`` of an earlier reading, which are followed where they fit these files.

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
    remembered = dict(like or {})
    encoding = encoding or remembered.get("encoding")
    on_invalid = on_invalid or remembered.get("on_invalid", "raise")
    if decimal not in (None, ".", ","):
        raise InputError(Argument("decimal"), f" must be '.' or ','; got {decimal!r}")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        fix = "try cp1250 or shift_jis"
        raise refusal(Argument("encoding"), f" {encoding!r} is unknown", fix=fix) from None
    if outputs is not None and target is not False:
        raise ValueError("outputs applies to test files, with target=False; use target instead")
    if outputs is not None:  # The columns with the targets' names are then sought as a set.
        remembered.pop(Role.TARGET, None)
    takes_all = isinstance(quantiles, str) and bool(check_choice("quantiles", quantiles, ("all",)))
    levels = as_real_array("quantiles", () if quantiles is None or takes_all else quantiles)
    names = (id, target, event, fold, weight, group, model, level, repeat, series, issued, due)
    others = {"prediction": prediction, "ignore": ignore, "sheet": sheet}
    columns = {**dict(zip(map(str, Role), names, strict=True)), **others}
    options = ReadOptions(
        columns={argument: _listed(own) for argument, own in columns.items()},
        remembered=remembered,
        labels_path=None if labels is None else os.fsdecode(labels),
        needs_labels=target is not False,
        needs_folds=fold is not False,
        classes=None if classes is None else np.asarray(list(classes)).tolist(),
        are_classes_ordered=check_flag("ordered", ordered),
        outputs=_listed(outputs),
        quantiles=levels.astype(float).ravel().tolist(),
        takes_all_quantiles=takes_all,
        members=None if members is None else list(map(str, members)),
        allows_gaps=check_choice("on_invalid", on_invalid, ("raise", "drop", "fill")) != "raise",
        takes_forecasts=forecasts == "only" or check_flag("forecasts", forecasts),
        needs_forecasts=forecasts == "only",
        zeros=None if zeros is None else check_choice("zeros", zeros, ("gaps", "real")),
        encoding=encoding,
        decimal=decimal,
    )
    with np.errstate(all="ignore"):  # Gaps and infinite cells are dealt with where they matter.
        return _read(_plan(_named_paths(files), options))


def _plan(given: list[tuple[str | None, str]], options: ReadOptions) -> Plan:
    """Probe the files that may be needed, and decide how they are all to be read."""
    log = ReadLog()
    sources = every = find_sources(given, options, log)
    stems = {stem for source in sources for stem in source.name.stems()}
    may_have_labels = options.needs_labels and options.labels_path is None
    if options.members and options.member_stems <= stems and not may_have_labels:
        sources = [source for source in sources if source.name.is_member(options)]
    heads, labels = [probe(source, options, log) for source in sources], []
    if (path := options.labels_path) is not None:
        real = os.path.realpath(path)
        labels = next((own for own in heads if os.path.realpath(own[0].source.path) == real), [])
        labels = labels or probe(Source(path, Name(path, path)), options, log)
    return decide(heads, labels, len(every), options, log)


def _read(plan: Plan) -> PredictionFiles:
    # The labels are loaded first, since their classes tell which columns belong together.
    early = [own for own in dict.fromkeys([plan.labels, plan.labelled]) if own is not None]
    later = [own for file in plan.files for own in file.layouts if own not in early]
    with contextlib.closing(load_in_order([*early, *later], plan)) as tables:
        held, labels = {own: next(tables) for own in early}, None
        task = task_of(held[plan.labelled] if plan.labelled else None, plan)
        if (given := plan.labels) is not None:
            labels = ModelTable(observations(held[given], given, plan), given, [])
            if not any(given.head is own.head for own in later):
                log_roles(labels.table, given, plan)

        def parts_of(file: ModelFile) -> Iterator[ModelTable]:
            own = [held.pop(layout) if layout in held else next(tables) for layout in file.layouts]
            return model_tables(file, own, task, plan)

        parts = itertools.chain.from_iterable(map(parts_of, plan.files))
        order, models = align(parts, labels, attributes := RowAttributes(task, plan), plan)
    _check_patterns_fit(plan)
    return result_of(checked(order, models, attributes, task, plan), task, plan)


def _check_patterns_fit(plan: Plan) -> None:
    """Refuse a choice of predictions that fits no column. Warn of any other name that is lost."""
    for argument in ("prediction", "ignore", "id", "target", "model"):
        if not (given := plan.options.columns[argument]):
            continue
        keys = {key_of(name) for log in plan.log.files.values() for name in log.columns}
        parts = [p for own in given for p in ([own] if key_of(own) in keys else own.split(","))]
        lost = [own for own in parts if not any(matches(k, [key_of(own.strip())]) for k in keys)]
        fact, fix = f"no file has a column {listing(lost)}", "check {" + argument + "}"
        if lost == parts and argument == "prediction":
            raise refusal(fact, fix=fix)
        # An array of labels has no names.
        if lost and plan.options.members is None and (argument != "target" or lost != parts):
            plan.log.common.note(fact, fix)


def _listed(names: str | Iterable[str] | Literal[False] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _named_paths(given: Any) -> list[tuple[str | None, str]]:
    if isinstance(given, str | os.PathLike):
        given = [given]
    entries = given.items() if isinstance(given, Mapping) else given
    pairs = [entry if isinstance(entry, tuple) else (None, entry) for entry in entries]
    if not pairs:
        raise ValueError("files is empty; give at least one file of predictions")
    return [(name, os.fsdecode(path)) for name, path in pairs]
