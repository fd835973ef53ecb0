"""Imports of the optional packages that ensel's extras install."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an ImportError that says how to install the extra that has it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        # The missing package may be one that `module` itself imports.
        raise ModuleNotFoundError(
            f"this needs {error.name or module}, which is not installed: run "
            f"pip install 'ensel[{extra}]', or pip install '.[{extra}]' in a checkout of ensel",
            name=error.name,
        ) from error
