"""Training on joblib's back ends."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ensel._output.warnings import allow_hushing, hushed
from ensel.library import build
from ensel.sklearn import EnsembleSelectionRegressor

X = np.random.default_rng(0).normal(size=(200, 4))
Y = X[:, 0] * X[:, 1] + X[:, 2]


def ridges(first_step=None):
    return [make_pipeline(FunctionTransformer(first_step), Ridge(alpha)) for alpha in range(1, 9)]


def assert_same(library, expected):
    assert library.names == expected.names
    assert_array_equal(list(library.predictions.values()), list(expected.predictions.values()))
    assert_array_equal(list(library.predict(X).values()), list(expected.predict(X).values()))


def test_dask_gives_the_same_library(dask_cluster, tmp_path):
    expected = build(X, Y > 0, cv=2)
    with joblib.parallel_config("dask"):
        library = build(X, Y > 0, cv=2, folder=tmp_path)
    assert_same(library, expected)


def test_threads_give_the_same_library():
    with joblib.parallel_config("threading", n_jobs=2):
        library = build(X, Y, preset=None, estimators=ridges())
    assert_same(library, build(X, Y, preset=None, estimators=ridges()))


def test_each_dask_worker_gets_the_data_once_and_lets_it_go(dask_cluster, tmp_path):
    def note(event):
        with open(tmp_path / f"{event}-{os.getpid()}", "a") as file:
            file.write("x")

    def arrive(rows):
        note("arrived")
        return rows

    def work(rows):
        note("worked")
        return rows

    class Traced(list):
        def __reduce__(self):
            return arrive, (list(self),)

    with joblib.parallel_config("dask"):
        build(Traced(X.tolist()), Y, preset=None, estimators=ridges(work))
    for pid in dask_cluster.run(os.getpid).values():
        assert (tmp_path / f"arrived-{pid}").read_text() == "x"
        assert len((tmp_path / f"worked-{pid}").read_text()) > 2
    assert not (tmp_path / f"worked-{os.getpid()}").exists()
    plugins = dask_cluster.run(lambda dask_worker: list(dask_worker.plugins))
    assert "ensel" not in str(plugins)


def test_the_death_of_every_first_dask_worker_is_survived(dask_cluster, tmp_path):
    doomed = list(dask_cluster.run(os.getpid).values())

    def dies(rows):
        if os.getpid() in doomed:
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), 9)
        return rows

    with joblib.parallel_config("dask"):
        library = build(X, Y, preset=None, estimators=ridges(dies))
    assert len(list(tmp_path.iterdir())) == 2
    assert_same(library, build(X, Y, preset=None, estimators=ridges()))


def test_the_estimators_train_on_dask_too(dask_cluster):
    expected = EnsembleSelectionRegressor(ridges()).fit(X, Y)
    with joblib.parallel_config("dask"):
        model = EnsembleSelectionRegressor(ridges()).fit(X, Y)
    assert_array_equal(model.predict(X), expected.predict(X))


def test_threads_leave_the_warning_filters_as_they_were():
    values = np.random.default_rng(0).normal(size=(40, 3))
    before = list(warnings.filters)
    with joblib.parallel_config("threading", n_jobs=4):
        library = build(values, values[:, 0], cv=4)
    assert (warnings.filters, library.failures) == (before, {})


def test_a_hushed_thread_does_not_hush_another():
    with allow_hushing(), hushed(UserWarning), ThreadPoolExecutor() as pool:
        warnings.warn("here", stacklevel=1)
        assert isinstance(pool.submit(warnings.warn, "there").exception(), UserWarning)
