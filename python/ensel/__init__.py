"""Fast, exact ensemble selection and calibration from held-out predictions."""

import importlib as _importlib
import pathlib as _pathlib
import pkgutil as _pkgutil
import typing as _typing

from ensel import _core, calibration, metrics
from ensel._ensemble.ensemble import Ensemble
from ensel._fit.auto_select import auto_select
from ensel._fit.blend import blend
from ensel._fit.fit_weights import fit_weights
from ensel._fit.score_models import score_models
from ensel._fit.select import select
from ensel._fit.selector import Selector
from ensel._forecasts.backtest import Backtest
from ensel._forecasts.blend_forecasts import blend_forecasts
from ensel._forecasts.ensemble import ForecastEnsemble
from ensel._inputs.metric import Metric
from ensel._load import load
from ensel._pickles import register_public_names as _register_public_names
from ensel._validation.contributions import Contributions, contributions
from ensel._validation.cross_validate import CrossValidation, cross_validate
from ensel._validation.frontier import Frontier, FrontierPoint, frontier
from ensel._validation.gain import Gain

__all__ = [
    "Backtest",
    "Contributions",
    "CrossValidation",
    "Ensemble",
    "ForecastEnsemble",
    "Frontier",
    "FrontierPoint",
    "Gain",
    "Metric",
    "Selector",
    "auto_select",
    "blend",
    "blend_forecasts",
    "build_info",
    "calibration",
    "cmake_prefix",
    "contributions",
    "cross_validate",
    "fit_weights",
    "frontier",
    "load",
    "metrics",
    "score_models",
    "select",
]


def build_info() -> dict[str, str | int]:
    """Return the "version", the "compiler", the "simd" level in use and the default "threads".

    Examples
    --------
    >>> sorted(build_info())
    ['compiler', 'simd', 'threads', 'version']
    """
    return _core.build_info()


def cmake_prefix() -> str:
    """Return the folder of the C++ headers, library and CMake package, for CMAKE_PREFIX_PATH.

    Examples
    --------
    >>> option = f"-DCMAKE_PREFIX_PATH={cmake_prefix()}"
    >>> option.endswith("ensel")
    True
    """
    # An editable install keeps them beside the extension, away from the Python sources.
    return str(_pathlib.Path(_core.__file__).parent)


__version__ = str(build_info()["version"])

_register_public_names(__name__)

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        """Import a submodule on first use, since some load heavy or optional packages."""
        if name in (module.name for module in _pkgutil.iter_modules(__path__)):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
