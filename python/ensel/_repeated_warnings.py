"""Showing a warning once, when the call that gives it is made many times."""

import contextlib
import functools
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def warns_once(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make each call of ``function`` show no warning twice."""

    # As a decorator, contextlib would put its own frame between a warning and the caller.
    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with _hiding_repeats():
            return function(*arguments, **keywords)

    return call


@contextlib.contextmanager
def _hiding_repeats() -> Iterator[None]:
    """Hide this thread's warnings that differ from an earlier one in nothing but numbers."""
    # Unlike warnings.catch_warnings, this loses no warning when threads leave out of order.
    show = warnings.showwarning
    thread: int | None = threading.get_ident()
    seen = set()

    def show_if_new(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        if threading.get_ident() == thread:
            key = category, re.sub(r"\d[\d.,e+-]*", "", str(message))
            if key in seen:
                return
            seen.add(key)
        show(message, category, *place, **more)

    warnings.showwarning = show_if_new
    try:
        yield
    finally:
        thread = None
        if warnings.showwarning is show_if_new:
            warnings.showwarning = show
