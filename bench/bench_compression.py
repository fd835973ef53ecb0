"""MUNGE nets against their teachers and the best plain nets, and the generators' memory."""

import copy
import time
import timeit
import tracemalloc
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import ensel
from ensel import compress
from ensel.calibration import Platt
from ensel.library import Library
from ensel.metrics import rmse
from harness.report import Table, duration, factor, megabytes, verdict
from harness.trained import SHARED

TASKS = {
    "Letter, O": ("letter", ["O"]),
    "Letter, A-M": ("letter", list("ABCDEFGHIJKLM")),
    "Covertype": ("covtype", [2]),
}
TRAIN, SELECT, TEST = slice(4_000), slice(4_000, 5_000), slice(5_000, None)
LAYERS = [(32,), (128,), (512,), (128, 128)]
PENALTIES = [1e-4, 1e-2, 0.1]
MAX_EPOCHS, PATIENCE = 200, 25
TIMED_ROWS, BATCH_ROWS = 10_000, 10_000

SCORES = Table(
    "Compression: test rmse",
    "The teacher is auto_select over the medium library, and the MUNGE net is distill's default. "
    "The plain net learns from the original rows and labels: the best on the selection rows of a "
    "grid, each Platt-scaled there. Gain kept is (plain - MUNGE) / (plain - teacher).",
)
COSTS = Table(
    "Compression: size and speed",
    "The teacher, then the MUNGE net. Sizes are of pickles; the teacher holds only its members. "
    "Times are CPU time on one thread, from a pandas frame.",
)
STREAMS = Table(
    "Synthetic rows in batches",
    f"From a pandas frame of 4,000 rows and 15 mixed columns, in batches of {BATCH_ROWS:,}. The "
    "peak is tracemalloc's, and the time is CPU time on one thread; both include the set-up.",
)

pytestmark = pytest.mark.quality


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def cpu_seconds(call, rounds):
    return min(timeit.repeat(call, timer=time.process_time, repeat=rounds, number=1))


@dataclass
class Teacher:
    ensemble: ensel.Ensemble
    members: Library

    def predict_proba(self, X):
        return self.ensemble.predict(self.members.predict(X), n_jobs=1)


def load(file, positive):
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared")
    X = pd.read_csv(SHARED / "data" / f"{file}.csv.gz")
    X = X.iloc[np.random.default_rng(0).permutation(len(X))].reset_index(drop=True)
    return X.drop(columns="target"), X["target"].isin(positive).to_numpy()


def calibrated_score(p, y):
    return rmse(y[SELECT], Platt(logit=True).fit(p, y[SELECT]).predict(p))


def positive_chance(model, X, rows):
    return model.predict_proba(X[rows])[:, 1]


def grid_nets(X, y):
    """Each net of the grid at its best epoch, as a name and a function of a slice of the rows."""
    is_flag = X[TRAIN].nunique() <= 2
    scaled = ((X - X[TRAIN].mean()) / X[TRAIN].std().mask(is_flag, 1)).to_numpy(np.float32)
    for layers, alpha in product(LAYERS, PENALTIES):
        rng = np.random.RandomState(0)
        net = MLPClassifier(layers, alpha=alpha, learning_rate_init=0.005, random_state=rng)
        best_score, best_epoch, best = np.inf, 0, net
        for epoch in range(1, MAX_EPOCHS + 1):
            net.partial_fit(scaled[TRAIN], y[TRAIN], classes=[False, True])
            if (score := calibrated_score(positive_chance(net, scaled, SELECT), y)) < best_score:
                best_score, best_epoch, best = score, epoch, copy.deepcopy(net)
            if epoch == best_epoch + PATIENCE:
                break
        yield (
            f"{layers}, alpha {alpha}, {best_epoch} epochs",
            partial(positive_chance, best, scaled),
        )


def other_nets(X, y, library):
    """The student's own net and training on the true labels, and the library's nets."""
    for epochs in (3, 10, 30):
        net = compress.distill(
            lambda rows: y[rows.index], X[TRAIN], n_samples=0, epochs=epochs, classes=[False, True]
        )
        yield f"the student's, {epochs} epochs", partial(positive_chance, net, X)
    names = [name for name in library.names if name.startswith("neural_net/")]
    name = min(names, key=lambda name: calibrated_score(library.predictions[name], y))
    yield name, lambda rows: library.predict(X[rows], [name])[name]


def best_plain_net(X, y, library):
    nets = dict([*grid_nets(X, y), *other_nets(X, y, library)])
    name = min(nets, key=lambda name: calibrated_score(nets[name](SELECT), y))
    platt = Platt(logit=True).fit(nets[name](SELECT), y[SELECT])
    return name, rmse(y[TEST], platt.predict(nets[name](TEST)))


@pytest.mark.parametrize("task", TASKS)
def test_a_munge_net_beats_the_best_plain_net(task, report):
    X, y = load(*TASKS[task])
    known = np.arange(SELECT.stop)
    split = [(known[TRAIN], known[SELECT])]
    library = ensel.library.build(X.iloc[known], y[known], preset="medium", cv=split)
    ensemble = ensel.auto_select(library.predictions, library.y, "rmse")
    teacher = Teacher(ensemble, library.keep(ensemble))
    student = compress.distill(
        teacher, X[TRAIN], X_test=X[TEST], y_test=y[TEST], metric="rmse", classes=[False, True]
    )
    large, small = student.report.teacher, student.report.student
    name, plain = best_plain_net(X, y, library)
    kept = (plain - small.score) / (plain - large.score)
    scores = {"teacher": large.score, "plain net": plain, "MUNGE net": small.score}
    cells = {column: f"{score:.4f}" for column, score in scores.items()}
    cells |= {"gain kept": f"{kept:.0%}", "90% met": verdict(kept >= 0.9), "best plain net": name}
    report.add(SCORES, {"task": task, "members": str(len(ensemble.members)), **cells})

    costs = {"size": (megabytes, large.size, small.size)}
    for column, count in {"one row": 1, f"{TIMED_ROWS:,} rows": TIMED_ROWS}.items():
        rows = X[TEST][:count]
        slow = cpu_seconds(partial(teacher.predict_proba, rows), rounds=2)
        costs[column] = duration, slow, cpu_seconds(partial(student.predict_proba, rows), rounds=20)
    cells = {c: f"{show(a)}, {show(b)} ({factor(a / b)})" for c, (show, a, b) in costs.items()}
    met = all(a >= 100 * b for _, a, b in costs.values())
    report.add(COSTS, {"task": task, **cells, f"{factor(100)} met": verdict(met)})
    assert small.score < plain


def mixed_frame(n_rows=4_000):
    rng = np.random.default_rng(0)
    columns = {}
    for i in range(3):
        columns[f"real {i}"] = np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows))
        columns[f"count {i}"] = rng.poisson(20, n_rows)
        columns[f"flag {i}"] = rng.random(n_rows) < 0.3
        columns[f"text {i}"] = rng.choice(np.array([*"abcdefgh", None]), n_rows)
        columns[f"level {i}"] = pd.Categorical(rng.choice(list("xyz"), n_rows))
    return pd.DataFrame(columns)


@pytest.mark.parametrize("name", ["munge", "random_columns", "nbe", "smear"])
def test_a_million_rows_stream_in_bounded_memory(name, report):
    X = mixed_frame()

    def stream(n_rows):
        assert sum(map(len, getattr(compress, name)(X, n_rows, batch_size=BATCH_ROWS))) == n_rows

    def peak(n_rows):
        tracemalloc.start()
        try:
            stream(n_rows)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    seconds = cpu_seconds(partial(stream, 1_000_000), rounds=1)
    few, many = peak(100_000), peak(1_000_000)
    peaks = {"peak, 100,000 rows": megabytes(few), "peak, 1M rows": megabytes(many)}
    report.add(STREAMS, {"generator": name, **peaks, "time, 1M rows": duration(seconds)})
    assert many < 1.5 * few
