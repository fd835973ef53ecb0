"""An ensemble as a JSON file: `_file` has the envelope, `_writing` and `_reading` the contents."""

import os

from ensel._ensemble.ensemble import Ensemble
from ensel._saving._file import read_document, write_document
from ensel._saving._reading import read_ensemble
from ensel._saving._writing import describe_ensemble


def save(ensemble: Ensemble, path: str | os.PathLike[str]) -> None:
    """Write the ensemble to a file, or raise and leave the file as it was."""
    _check_path(path)
    write_document(describe_ensemble(ensemble), path)


def load(path: str | os.PathLike[str]) -> Ensemble:
    """Read an ensemble that `Ensemble.save` wrote. It predicts the same, bit for bit.

    The file is only data: loading runs no code from it.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    Ensemble

    Raises
    ------
    ValueError
        If the file is damaged, larger than 256 MiB, or in a newer format.

    Examples
    --------
    >>> import ensel, tempfile
    >>> ensemble = ensel.select({"low": [0, 1], "high": [2, 3]}, [1, 2], "rmse")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ensemble.save(f"{folder}/ensemble.json")
    ...     load(f"{folder}/ensemble.json").members
    {'low': 0.5, 'high': 0.5}
    """
    _check_path(path)
    try:
        return read_ensemble(read_document(path))
    except ValueError as error:
        raise ValueError(f"cannot load {os.fsdecode(path)!r}: {error}") from None


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, as text or a Path; got {type(path).__name__}")
