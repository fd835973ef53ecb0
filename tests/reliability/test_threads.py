import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ensel
from support.ensembles import rows

N_THREADS = 8
P, Y = rows(n_rows=5_000)


def at_once(job):
    start = threading.Barrier(N_THREADS)

    def run(index):
        start.wait()
        return job(index)

    with ThreadPoolExecutor(N_THREADS) as pool:
        return list(pool.map(run, range(N_THREADS)))


def test_eight_threads_get_the_answers_that_one_gets(tmp_path):
    shared = ensel.select(P, Y, "log_loss", calibrate="isotonic", calibrate_output="platt")

    def save_and_load():
        shared.save(tmp_path / "shared.json")
        return ensel.load(tmp_path / "shared.json").predict(P)

    jobs = [
        lambda: ensel.select(P, Y, "roc_auc", steps=5, n_jobs=2).weights,
        lambda: ensel.select(P, Y, "f1", steps=5, bags=4, bootstrap=True, n_jobs=2).weights,
        lambda: ensel.auto_select(P[:300], Y[:300], "log_loss", n_jobs=2).weights,
        lambda: ensel.calibration.calibrate_models(P, Y, "venn_abers").predict(P),
        lambda: ensel.score_models(P, Y, "average_precision"),
        lambda: shared.predict(P),
        save_and_load,
    ]
    expected = [job() for job in jobs]

    def run_all(first):
        for index in np.roll(range(len(jobs)), first):
            assert_array_equal(jobs[index](), expected[index])

    at_once(run_all)


def test_a_selector_shared_by_eight_threads_loses_no_pick():
    selector = ensel.Selector(P, Y, "log_loss")

    def add_some(index):
        for _ in range(5):
            selector.best()
            selector.add(index % 4)

    at_once(add_some)
    assert selector.counts.tolist() == [10] * 4
    assert selector.score == pytest.approx(ensel.metrics.log_loss(Y, P.mean(axis=1)), rel=1e-12)
