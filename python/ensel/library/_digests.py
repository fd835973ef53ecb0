"""Digests that tell whether a folder was made from the same data and settings."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ensel._training.data import Data
from ensel.library._recipes import Recipe
from ensel.library._schema import Schema

_MAX_DEPTH = 3  # Of objects within objects, which may refer to each other.


def digests(data: Data, schema: Schema, recipes: list[Recipe]) -> dict[str, str]:
    """Return one digest for each thing that may differ, named as an error should name it."""
    parts = {
        "data in X": [data.X.values, schema],
        "y or task": [data.y.tolist(), data.classes is None],
        "folds (cv, groups or random_state)": data.splits,
        "models (preset, estimators or random_state)": recipes,
    }
    return {
        what: hashlib.sha256(json.dumps(_described(part)).encode()).hexdigest()
        for what, part in parts.items()
    }


def _described(value: Any, depth: int = 0) -> Any:
    """Return plain data that is the same in every process, which a pickle or a repr is not."""
    if isinstance(value, np.random.RandomState):
        return _described(value.get_state())
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, list | tuple | np.ndarray):
        return [_described(item, depth) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, Mapping):
        return {repr(key): _described(value[key], depth) for key in sorted(value, key=repr)}
    if hasattr(value, "get_params") and not isinstance(value, type):
        return [type(value).__name__, _described(value.get_params(deep=False), depth)]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [type(value).__name__, _described(vars(value), depth)]
    if isinstance(value, str | int | float):
        return value
    text = re.sub(r" at 0x\w+", "", repr(value))
    if repr(value) == object.__repr__(value) and depth < _MAX_DEPTH:  # It names only the class.
        state = getattr(value, "__dict__", {})
        public = {key: state[key] for key in state if not key.startswith("_")}
        return [text, _described(public, depth + 1)]
    return text
