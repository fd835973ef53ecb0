"""A value of an untrusted JSON document, which is checked as it is taken."""

import math
import reprlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import numpy as np

from ensel._inputs.arguments import Floats

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Field:
    """Each method returns the value as one type, or raises a ValueError that says where it is."""

    value: Any
    place: str = ""

    def refuse(self, fault: str) -> NoReturn:
        raise ValueError(f"it is damaged: {self.place.lstrip('.') or 'the file'} {fault}")

    def require(self, condition: object, rule: str) -> None:
        if not condition:
            self.refuse(f"must be {rule}; got {reprlib.repr(self.value)}")

    def optional(self, read: Callable[..., Result], *arguments: Any) -> Result | None:
        return None if self.value is None else read(self, *arguments)

    def mapping(self) -> dict[str, Any]:
        self.require(isinstance(self.value, dict), "an object")
        return dict(self.value)

    def __getitem__(self, key: str) -> "Field":
        if key not in self.mapping():
            self.refuse(f"lacks {key!r}")
        return Field(self.value[key], f"{self.place}.{key}")

    def fields(self, *keys: str) -> list["Field"]:
        """The fields of an object that has these keys and no others."""
        found = [self[key] for key in keys]
        for key in self.value.keys() - set(keys):
            self.refuse(f"has the unknown field {reprlib.repr(key)}")
        return found

    def items(self) -> list["Field"]:
        self.require(isinstance(self.value, list), "a list")
        return [Field(item, f"{self.place}[{index}]") for index, item in enumerate(self.value)]

    def text(self) -> str:
        self.require(isinstance(self.value, str), "text")
        return str(self.value)

    def choice(self, choices: Collection[str]) -> str:
        self.require(self.text() in choices, f"one of {', '.join(choices)}")
        return self.text()

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return bool(self.value)

    def whole(self, low: int, high: int = 2**31 - 1) -> int:
        is_whole = type(self.value) is int
        self.require(is_whole and low <= self.value <= high, f"a whole number from {low} to {high}")
        return int(self.value)

    def number(self) -> float:
        self.require(_is_number(self.value), "a finite number")
        return float(self.value)

    def score(self) -> float:
        """A number, or the name of one that is not finite."""
        return float(self.value) if self.value in ("nan", "inf", "-inf") else self.number()

    def numbers(self) -> Floats:
        is_list = isinstance(self.value, list)
        self.require(is_list and all(map(_is_number, self.value)), "a list of finite numbers")
        return np.array(self.value, dtype=np.float64)

    def label(self) -> Hashable:
        """A model's name or a class, in which a list stands for a tuple."""
        if isinstance(self.value, list):
            return tuple(item.label() for item in self.items())
        if isinstance(self.value, float):
            return self.number()
        self.require(not isinstance(self.value, dict), "text, a number or a list")
        label: Hashable = self.value
        return label

    def labels(self, count: int) -> tuple[Hashable, ...]:
        labels = tuple(item.label() for item in self.items())
        self.require(len(labels) == len(set(labels)) == count, f"{count} distinct values")
        return labels


def _is_number(value: Any) -> bool:
    if type(value) is int:
        return value.bit_length() < 1000
    return type(value) is float and math.isfinite(value)
