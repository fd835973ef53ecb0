"""The study's JSON files, which let a run resume."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ensel._output.atomic_write import atomic_write
from ensel.analysis import Table

Tables = dict[str, Table]

# Raised whenever saved results stop meaning what a new run's would.
_FORMAT = 1


def claim_folder(folder: Path, settings: dict[str, Any]) -> None:
    """Record the settings in a new folder, or check that a used one has the same."""
    settings = {"format": _FORMAT, **settings}
    path = folder / "settings.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise ValueError(f"{folder} holds other files; give --output a new or empty folder")
        write_text(path, json.dumps(settings, indent=2))
    saved = _read_json(path)
    for name, value in settings.items():
        if saved.get(name) != value:
            raise ValueError(
                f"{folder} holds a study with {name} {saved.get(name)!r}, not {value!r}; "
                "repeat its options and data to resume it, or give another --output"
            )


def cached(path: Path, compute: Callable[[], Tables]) -> Tables:
    """Return the tables in a file, first computing and saving them if it does not exist."""
    if not path.exists():
        write_text(path, json.dumps(as_json(compute())))
    return {name: Table(**table) for name, table in _read_json(path).items()}


def as_json(tables: Tables) -> dict[str, Any]:
    """Return each table as the arguments that build it."""
    return {
        name: {"rows": table.rows, "columns": table.columns, "values": table.values.tolist()}
        for name, table in tables.items()
    }


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode())


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}); delete it, and run again") from None
