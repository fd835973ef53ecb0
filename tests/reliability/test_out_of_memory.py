import sys

import pytest

from support.fresh_python import run_python

BAGS = "ensel.select(p, y, 'log_loss', steps=2, bags=2, bootstrap=True, n_jobs=2).weights"
CALLS = {
    "ranking": "ensel.select(p, y, 'roc_auc', steps=2, n_jobs=2).weights",
    "bags": BAGS,
    "bags, with a stack left by an earlier thread": BAGS,
    "calibration": "ensel.select(p, y, 'rmse', steps=2, calibrate='isotonic', n_jobs=2).weights",
    "a selector that lives on": "selector.best(within=0.01)",
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the address space's size from /proc")
@pytest.mark.parametrize("call", CALLS)
def test_each_cap_gives_a_memory_error_or_the_right_answer(call):
    n_threads_before = 2 if "earlier thread" in call else 1
    # The cap rises in small steps, so that each of the call's large allocations fails in turn.
    code = f"""
        import pathlib, resource
        import numpy as np
        import ensel

        def capped(room):
            used = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
            resource.setrlimit(resource.RLIMIT_AS, (used * resource.getpagesize() + room, hard))
            try:
                return {CALLS[call]}
            except MemoryError:
                return None
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (soft, hard))

        def new_selector():
            selector = ensel.Selector(p, y, "average_precision", n_jobs={n_threads_before})
            selector.add(0)
            return selector

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        rng = np.random.default_rng(0)
        y = rng.integers(2, size=100_000)
        p = (rng.random((100_000, 6)) + 0.2 * y[:, None]) / 1.2
        selector = new_selector()
        answers = [capped(2**18)]
        while answers[-1] is None:
            answers.append(capped(len(answers) * 2**19))
        selector = new_selector()
        print(len(answers) > 1, np.array_equal(answers[-1], {CALLS[call]}))
    """
    # Without a fixed threshold, glibc keeps freed memory, and calls fit in it under any cap.
    assert run_python(code, MALLOC_MMAP_THRESHOLD_="65536") == "True True"
