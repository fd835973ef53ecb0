"""The public reader: its arguments and its result."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._output.warnings import warns_once
from ensel.io._delimited import Dialect
from ensel.io._gathering import File, Gathering
from ensel.io._names import Name, name_of_file
from ensel.io._roles import Wishes
from ensel.io._table import Places

Path = str | os.PathLike[str]
Names = str | Sequence[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PredictionFiles:
    """The result of `read`, with every array in one order of rows. It is not built directly.

    Attributes
    ----------
    predictions : dict of str to ndarray
        Each model's, in the order given: of shape (rows,), or (rows, classes) beyond two classes.
    y, folds, sample_weight : ndarray or None
        The labels, folds and weights, where the files have them.
    classes : ndarray or None
        The classes in order, for ``classes=``. None if only the metric can tell whether ``y``
        holds labels.
    ids : ndarray of str or None
        The ids, as typed.
    id_name : str or None
        The name of their column.
    """

    predictions: dict[str, Floats]
    y: NDArray[Any] | None
    folds: NDArray[Any] | None
    sample_weight: Floats | None
    classes: NDArray[Any] | None
    ids: NDArray[Any] | None
    id_name: str | None
    _places: dict[str | None, Places]

    def where(self, row: int, model: str | None = None) -> str:
        """Name the file and row that a model's prediction came from, or else the label."""
        return self._places[model][row]

    def __repr__(self) -> str:
        n_rows = len(next(iter(self.predictions.values())))
        return f"<PredictionFiles of {len(self.predictions):,} models and {n_rows:,} rows>"


@warns_once
def read(
    files: Path | Iterable[Path | tuple[str, Path]] | Mapping[str, Path],
    *,
    id: Names = (),
    target: Names | Literal[False] = (),
    fold: Names | Literal[False] = (),
    weight: Names = (),
    model: Names = (),
    prediction: Names = (),
    ignore: Names = (),
    labels: Path | None = None,
    classes: Iterable[Any] | None = None,
    members: Iterable[str] | None = None,
    encoding: str = "cp1252",
    decimal: Literal[".", ","] | None = None,
) -> PredictionFiles:
    """Read models' predictions from files, and align their rows by id.

    A file may hold one model, one column a model, or one row for each id and model. Errors name
    an argument as the ``ensel`` command does: ``--id`` for ``id``.

    Parameters
    ----------
    files : path, list of paths, or dict of name to path
        CSV or TSV (gzipped too), Parquet, .npy or .npz. A list may hold (name, path) pairs too.
    id, target, fold, model : str or list of str, optional
        The column's name in any letter case, or its names if files differ. By default the usual
        names are looked for. ``target=False`` reads test files, and ``fold=False`` skips folds.
    weight : str or list of str, optional
        The column of sample weights, which is never guessed.
    prediction, ignore : str or list of str, optional
        The columns to take as predictions, and to leave out. ``*`` and ``?`` are wildcards.
    labels : path, optional
        A file with the rows' labels, ids, folds or weights, which is believed over the others.
    classes : list, optional
        The classes in order; the last of two is positive. By default, the sorted labels.
    members : list of str, optional
        Read only these models, such as an ensemble's ``members``. All must be found.
    encoding : str, default "cp1252"
        The encoding of text files that are not UTF-8, UTF-16 or UTF-32.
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
        "a".encode(encoding)
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is unknown; try cp1250 or shift_jis") from None
    names = (id, target or (), fold or (), weight, model, prediction, ignore)
    wishes = Wishes(*([given] if isinstance(given, str) else list(given) for given in names))
    gathering = Gathering(
        wishes=wishes,
        labels_path=None if labels is None else os.fsdecode(labels),
        needs_labels=target is not False,
        needs_folds=fold is not False,
        given_classes=None if classes is None else np.asarray(list(classes)).tolist(),
        members=None if members is None else list(map(str, members)),
        dialect=Dialect(encoding, decimal, wishes.header_names, wishes.may_hold_names),
    )
    models = gathering.gather(_as_files(files))
    order, facts = gathering.aligner.order, gathering.facts
    y, found_classes = gathering.labels_and_classes()
    places: dict[str | None, Places] = {name: found.places for name, found in models.items()}
    places[None] = facts["target"].places if "target" in facts else order.places
    return PredictionFiles(
        predictions={name: found.values for name, found in models.items()},
        y=y,
        folds=facts.values_of("fold"),
        sample_weight=facts.values_of("weight"),
        classes=None if found_classes is None else np.array(found_classes),
        ids=None if order.ids is None else order.ids.to_numpy(),
        id_name=order.id_name,
        _places=places,
    )


def _as_files(given: Any) -> list[File]:
    if isinstance(given, str | os.PathLike):
        given = [given]
    files = []
    for entry in given.items() if isinstance(given, Mapping) else given:
        if isinstance(entry, tuple):
            files.append(File(os.fsdecode(entry[1]), Name(entry[0], entry[0])))
        else:
            files.append(File(os.fsdecode(entry), name_of_file(os.fsdecode(entry))))
    if not files:
        raise ValueError("files is empty; give at least one file of predictions")
    return files
