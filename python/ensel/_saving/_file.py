"""The envelope of a saved file: its format, version, checksum and limits."""

import hashlib
import json
import os
from typing import Any

from ensel._output.atomic_write import atomic_write

FORMAT = "ensel.Ensemble"
VERSION = 1
MAX_BYTES = 256 * 2**20
MAX_DEPTH = 32

CLASS_TYPES = (
    *("bool", "str", "object", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)


def write_document(contents: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Write one field a line, so that the file can be read and compared."""
    if _is_too_deep(contents):
        raise ValueError(f"a name or class is nested too deeply to save (over {MAX_DEPTH} levels)")
    fields = {"format": FORMAT, "version": VERSION, **contents, "checksum": _checksum(contents)}
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in fields.items())
    data = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    if len(data) > MAX_BYTES:
        raise ValueError(
            f"the ensemble takes {len(data):,} bytes, over the limit of {MAX_BYTES:,}; "
            "calibrate it on fewer rows, or pickle it"
        )
    with atomic_write(path) as file:
        file.write(data)


def read_document(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the contents of a file whose envelope is sound."""
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES:,} bytes, which no saved ensemble is")
    too_deep = ValueError(f"it is nested over {MAX_DEPTH} levels deep, which no saved ensemble is")
    try:
        fields = json.loads(data, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(
            f"it is damaged, or was not written by Ensemble.save: not valid JSON ({error})"
        ) from None
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise ValueError(f'it was not written by Ensemble.save, as it lacks "format": "{FORMAT}"')
    version = fields.pop("version", None)
    if type(version) is not int or version < 1:
        raise ValueError("it is damaged: version must be a whole number from 1")
    if version > VERSION:
        raise ValueError(
            f"it is in format version {version}, and this ensel reads up to {VERSION}; "
            "upgrade ensel"
        )
    if _is_too_deep(fields):
        raise too_deep
    if fields.pop("checksum", "") not in (None, _checksum(fields)):
        raise ValueError(
            "it is damaged: its contents do not match its checksum; restore or save it again "
            '(after a deliberate edit, set "checksum" to null)'
        )
    return fields


def _checksum(contents: dict[str, Any]) -> str:
    """Of the values and not the bytes, so that line ends and indentation are free to change."""
    canonical = json.dumps(contents, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise ValueError("an object repeats a key")
    return fields


def _is_too_deep(document: dict[str, Any]) -> bool:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)
