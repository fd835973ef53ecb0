"""The libraries of predictions that selection is timed on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from . import synthetic, trained
from .synthetic import Floats, Labels

REAL_LIBRARIES = Path(__file__).resolve().parents[3] / "shared" / "libraries"
STAND_IN_NOTE = "(stand-in): ../shared/libraries is missing, so this is made up, in the same shape."


@dataclass(frozen=True)
class Library:
    """Contiguous float32 predictions, samples first."""

    name: str
    predictions: Floats
    y: Labels
    stand_in: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} (stand-in)" if self.stand_in else self.name

    @property
    def notes(self) -> list[str]:
        return [STAND_IN_NOTE] if self.stand_in else []

    def models_first(self) -> Floats:
        return np.ascontiguousarray(self.predictions.swapaxes(0, 1))


def _real(name: str, make_stand_in: Callable[[], tuple[Floats, Labels]]) -> Library:
    path = REAL_LIBRARIES / f"{name}.npz"
    if not path.exists():
        return Library(name, *make_stand_in(), stand_in=True)
    with np.load(path) as arrays:
        return Library(name, np.ascontiguousarray(arrays["predictions"]), arrays["y"])


@cache
def adult_wide() -> Library:
    return _real("adult_wide", lambda: synthetic.binary(1_000, 2_000))


@cache
def adult_tall() -> Library:
    return _real("adult_tall", lambda: synthetic.binary(10_000, 200))


@cache
def satellite_multiclass() -> Library:
    return _real("satellite_multiclass", lambda: synthetic.multiclass(1_000, 300, 6))


def _covertype(name: str, n_rows: int, every_model: int) -> Library:
    (data,) = (data for data in trained.DATA_SETS if data.name == "covtype")
    predictions, y = data.load()
    return Library(name, np.ascontiguousarray(predictions[:n_rows, ::every_model]), y[:n_rows])


@cache
def covtype_wide() -> Library:
    return _covertype("covtype_wide", 1_000, 1)


@cache
def covtype_tall() -> Library:
    return _covertype("covtype_tall", 10_000, 10)


@cache
def automl_size() -> Library:
    wide = adult_wide()
    every_hundredth = np.ascontiguousarray(wide.predictions[:, ::100])
    return replace(wide, name="20 models of adult_wide", predictions=every_hundredth)


@cache
def many_rows() -> Library:
    """Half of adult_tall's models, on 500,000 rows drawn from its own.

    Each draw's log-odds are jittered, by a shift that its models share and a smaller one of each
    model's own, so that repeats of a row do not tie.
    """
    tall = adult_tall()
    rng = np.random.default_rng(0)
    rows = rng.integers(len(tall.y), size=500_000)
    inside = tall.predictions[:, ::2].clip(1e-6, 1 - 1e-6)
    logits = np.log(inside / (1 - inside)).take(rows, axis=0)
    logits += 0.1 * rng.standard_normal((len(rows), 1), dtype=np.float32)
    logits += 0.02 * rng.standard_normal(logits.shape, dtype=np.float32)
    predictions = synthetic.sigmoid(logits)
    return replace(tall, name="100 models, 500,000 rows", predictions=predictions, y=tall.y[rows])


@cache
def million_rows() -> Library:
    return Library("50 synthetic models, 1M rows", *synthetic.binary(1_000_000, 50))
