"""The ways in that are not Python's own calls: other tools, C, files and the command."""

import ctypes
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import ensel

from .call import Call, Yardstick
from .inputs import Inputs

READ_FILES = "import sys, polars; tables = [polars.read_csv(path) for path in sys.argv[1:]]"
FIT_STACKER = f"""{READ_FILES}
import numpy
from harness import stackers
stackers.logistic(numpy.array([t["pred"] for t in tables]).T, tables[0]["target"].to_numpy())
"""


def of_hosts(data: Inputs) -> Iterator[Call]:
    from autogluon.core.metrics import get_metric
    from autogluon.core.models.greedy_ensemble import ensemble_selection as stock
    from tabarena.simulation.ensemble import GreedyEnsembler

    from ensel.integrations import autogluon, tabarena

    from ..peers import TABARENA_SCORERS

    for metric, kind in (("log_loss", "binary"), ("roc_auc", "binary"), ("rmse", "regression")):
        predictions, y, _ = data.by_metric(metric).arguments
        models, scorer = predictions.T.copy(), TABARENA_SCORERS[metric]
        listed = list(models.astype(float))
        labels, bulk = (
            scorer.preprocess_bulk(y, models) if hasattr(scorer, "preprocess_bulk") else (y, models)
        )

        def in_autogluon(
            own: Any, y: Any = y, listed: Any = listed, kind: str = kind, metric: str = metric
        ) -> Any:
            return own(25, kind, get_metric(metric)).fit(listed, y).weights_

        def in_tabarena(
            own: Any, labels: Any = labels, bulk: Any = bulk, kind: str = kind, scorer: Any = scorer
        ) -> Any:
            ensembler = own(problem_type=kind, metric=scorer, ensemble_size=25)
            return ensembler.fit(predictions=bulk, labels=labels).model_weights()

        for name, fit, adapter, host in (
            (
                "autogluon.EnsembleSelection",
                in_autogluon,
                autogluon.EnsembleSelection,
                stock.EnsembleSelection,
            ),
            (
                "tabarena.WeightedEnsembler",
                in_tabarena,
                tabarena.WeightedEnsembler,
                GreedyEnsembler,
            ),
        ):
            peer = Yardstick("the host", partial(fit, host))
            # The hosts round their scores, so a late pick may differ.
            is_near = partial(lambda peer, own: abs(own - peer.timing.result).max() < 0.15, peer)
            yield Call(f"integrations.{name}", metric, partial(fit, adapter), peer, is_near)


class _Targets(ctypes.Structure):
    """The first fields of `ensel_targets`, which takes the rest for 0."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("n_rows", ctypes.c_size_t),
        *((name, ctypes.c_void_p) for name in ("labels", "values", "n_outputs", "weights")),
        *((name, ctypes.c_void_p) for name in ("groups", "events", "levels", "n_levels")),
    )


def of_c(data: Inputs) -> Iterator[Call]:
    library = ctypes.CDLL(str(Path(ensel.cmake_prefix(), "lib", "libensel_c.so")))

    def call(name: str, *arguments: Any) -> None:
        words = (a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments)
        status = getattr(library, name)(
            *(ctypes.c_void_p(w) if isinstance(w, int) else w for w in words)
        )
        assert status == 0, name

    def make(name: str, *arguments: Any) -> ctypes.c_void_p:
        call(name, *arguments, ctypes.byref(handle := ctypes.c_void_p()))
        return handle

    p, labels, n_rows = data.p, data.y.astype(np.int32), len(data.y)
    view = make("ensel_predictions_create", p, 1, 0, *p.shape, 1, None)
    targets = ctypes.pointer(_Targets(ctypes.sizeof(_Targets), n_rows, labels.ctypes.data))
    problem = view, targets, make("ensel_metric_create", b"log_loss", None)

    def predict(handle: ctypes.c_void_p) -> Any:
        call("ensel_ensemble_predict", handle, view, 0, out := np.empty(n_rows), n_rows)
        return out

    recipes: list[tuple[Any, ...]] = [
        (ensel.blend, None),
        (ensel.auto_select, 1, None),
        (ensel.select, None, None),
        (ensel.fit_weights, None),
    ]
    for recipe, *options in recipes:
        peer = Yardstick("the Python call", partial(recipe, p, data.y, "log_loss"))
        is_same = partial(
            lambda peer, own: np.array_equal(predict(own), peer.timing.result.predict(p)), peer
        )
        name = f"ensel_{recipe.__name__}"
        yield Call(name, "", partial(make, name, *problem, *options), peer, is_same)
    peer = Yardstick("the Python call", partial(data.blend.predict, p))
    run = partial(predict, make("ensel_blend", *problem, None))
    yield Call("ensel_ensemble_predict", "", run, peer, partial(np.array_equal, peer.run()))

    folds = np.arange(n_rows, dtype=np.int32) % 5

    def pooled() -> float:
        call(
            "ensel_cross_validate",
            *problem,
            None,
            None,
            folds,
            n_rows,
            out := np.empty(1),
            None,
            0,
            None,
            0,
        )
        return float(out[0])

    peer = Yardstick(
        "the Python call", lambda: ensel.cross_validate(p, data.y, "log_loss", cv=folds).pooled
    )
    yield Call("ensel_cross_validate", "", pooled, peer, partial(np.isclose, peer.run()))


def of_commands(data: Inputs) -> Iterator[Call]:
    def python(*arguments: Any) -> str:
        command = [sys.executable, *map(str, arguments)]
        bench = Path(__file__).parents[2]
        return subprocess.run(command, cwd=bench, check=True, capture_output=True, text=True).stdout

    folder, ids = data.folder, np.arange(len(data.y))
    paths = [folder / f"oof_m{model}.csv" for model in range(data.p.shape[1])]
    for path, model in zip(paths, data.p.T, strict=True):
        pl.DataFrame({"id": ids, "target": data.y, "pred": model}).write_csv(path)
    bare = Yardstick("Polars", lambda: [pl.read_csv(path) for path in paths])
    has_labels = lambda table: np.array_equal(table.y, data.y)  # noqa: E731
    yield Call("io.read", "", partial(ensel.io.read, paths), bare, has_labels)
    columns = {"id": ids, "pred": data.p[:, 0]}
    bare = Yardstick("Polars", lambda: pl.DataFrame(columns).write_csv(folder / "out.csv"))
    yield Call("io.write", "", partial(ensel.io.write, folder / "out.csv", columns), bare)

    for name, rows in zip(("past", "new"), data.forecasts, strict=True):
        times = {"unique_id": rows["series"], "cutoff": rows["issued"], "ds": rows["due"]}
        models = {f"m{model}": cells for model, cells in enumerate(rows["predictions"].T)}
        pl.DataFrame(times | {"y": rows["y"]} | models).write_csv(folder / f"{name}.csv")
    stacking = Yardstick("a script with the stacker", partial(python, "-c", FIT_STACKER, *paths))
    reading = Yardstick("a script that only reads", partial(python, "-c", READ_FILES, *paths))
    reading_one = Yardstick(reading.name, partial(python, "-c", READ_FILES, folder / "past.csv"))
    saved, forecasts, out = (folder / f"{name}.json" for name in ("blend", "forecasts", "out"))
    log_loss = "--metric", "log_loss"
    commands: list[tuple[Any, ...]] = [
        ("blend", "", stacking, *paths, *log_loss, "--output", saved),
        ("select", "", stacking, *paths, *log_loss),
        ("predict", "", reading, saved, *paths, "--output", folder / "out.csv"),
        ("score", "", reading, *paths, *log_loss),
        ("calibrate", "", reading, *paths, "--ensemble", saved, "--output", out),
        (
            "blend",
            "forecasts",
            reading_one,
            folder / "past.csv",
            "--metric",
            "mae",
            "--output",
            forecasts,
        ),
        ("update", "one date", reading_one, forecasts, folder / "new.csv", "--output", out),
    ]
    for name, form, peer, *arguments in commands:
        yield Call(f"ensel {name}", form, partial(python, "-m", "ensel", name, *arguments), peer)
