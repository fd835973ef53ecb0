"""Living in someone else's process: signals, fork, threads, imports, memory and output."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import ensel
from support.fresh_python import run_python
from support.oracle import assert_identical, select
from support.problems import Case, make_problem

CASE = Case("log_loss", "binary")


def test_ctrl_c_from_another_thread_ends_a_run_of_hours():
    # The timer's thread can only send the signal if the selection has released the GIL.
    code = """
        import signal, threading
        import numpy as np
        import ensel

        signal.signal(signal.SIGINT, signal.default_int_handler)
        rng = np.random.default_rng(0)
        p, y = rng.random((400_000, 8), dtype=np.float32), rng.integers(2, size=400_000)
        for metric in ("rmse", "log_loss", "roc_auc", "f1", "average_precision", "mae"):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            try:
                ensel.select(p, y, metric, steps=1_000_000)
            except KeyboardInterrupt:
                print(len(ensel.select(p[:100], y[:100], metric, steps=3).order))
    """
    assert run_python(code).split() == ["3"] * 6


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform has no fork")
def test_a_forked_child_can_select_and_continue_its_parents_selector():
    code = """
        import os, signal
        import numpy as np
        import ensel

        rng = np.random.default_rng(0)
        p, y = rng.random((20_000, 60)), rng.integers(2, size=20_000)
        selector = ensel.Selector(p, y, "roc_auc", n_jobs=2)

        def work():
            order = ensel.select(p, y, "roc_auc", steps=3, n_jobs=2).order
            return order.tolist(), selector.scores().tolist()

        expected = work()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(0 if work() == expected else 1)
        print(os.wait()[1])
    """
    assert run_python(code) == "0"


def test_several_threads_may_select_at_once():
    problem = make_problem(CASE, 2_000, 80)

    def run(metric):
        return ensel.select(problem.predictions, problem.y, metric, steps=10, n_jobs=2)

    metrics = ["rmse", "log_loss", "roc_auc", "f1"] * 3
    with ThreadPoolExecutor(4) as pool:
        for metric, ensemble in zip(metrics, list(pool.map(run, metrics)), strict=True):
            assert_identical(ensemble, run(metric))


def test_threads_that_share_a_selector_lose_no_pick():
    problem = make_problem(CASE, 5_000, 20)
    selector = ensel.Selector(problem.predictions, problem.y, "roc_auc")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: selector.add(selector.best()[0]), range(24)))
    assert selector.counts.sum() == 24
    blend = problem.predictions @ selector.counts
    assert selector.score == pytest.approx(ensel.metrics.roc_auc(problem.y, blend))


def test_importing_and_selecting_load_no_heavy_package():
    code = """
        import sys
        import ensel

        ensel.select({"a": [0.2, 0.7], "b": [0.1, 0.6]}, ["no", "yes"], "log_loss")
        print(sorted({"sklearn", "scipy", "pandas", "polars"} & sys.modules.keys()))
    """
    assert run_python(code) == "[]"


def test_omp_num_threads_caps_the_default_thread_count():
    code = "import ensel; print(ensel.build_info()['threads'])"
    assert run_python(code, OMP_NUM_THREADS="1") == "1"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this platform has no affinity")
def test_the_default_thread_count_follows_the_cpus_that_the_process_may_use():
    code = """
        import os
        import ensel

        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(ensel.build_info()["threads"])
    """
    assert run_python(code, OMP_NUM_THREADS="64") == "1"


def test_build_info_describes_the_build():
    info = ensel.build_info()
    assert info["version"] == ensel.__version__
    assert info["compiler"]
    assert info["simd"] in ("baseline", "avx2", "avx512")
    assert info["threads"] >= 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize(
    ("metric", "model_axis", "copies"), [("rmse", 0, 0), ("log_loss", 0, 0), ("roc_auc", 1, 1)]
)
def test_memory_stays_within_the_allowed_copies_of_the_matrix(metric, model_axis, copies):
    code = f"""
        import pathlib, re
        import numpy as np
        import ensel

        def peak_bytes():
            status = pathlib.Path("/proc/self/status").read_text()
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])

        rng = np.random.default_rng(0)
        shape = (400, 50_000) if {model_axis} == 0 else (50_000, 400)
        p, y = rng.random(shape, dtype=np.float32), rng.integers(2, size=50_000)
        before = peak_bytes()
        ensel.select(p, y, "{metric}", steps=2, model_axis={model_axis}, n_jobs=2)
        print((peak_bytes() - before) / p.nbytes)
    """
    assert float(run_python(code)) < copies + 0.3


def test_nothing_is_printed_unless_asked(capfd):
    select(CASE, make_problem(CASE))
    assert capfd.readouterr() == ("", "")


def test_progress_is_shown_on_stderr_and_changes_no_pick(capfd):
    problem = make_problem(CASE)
    ensemble = select(CASE, problem, steps=37, progress=True)
    output = capfd.readouterr()
    assert output.out == ""
    assert "37" in output.err
    assert_identical(ensemble, select(CASE, problem, steps=37))
