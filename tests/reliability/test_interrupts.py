import pytest

from support.fresh_python import run_python

# Uninterrupted, each would run for far longer than `run_python` waits. The views repeat one model.
CALLS = {
    "bags": "ensel.select(p, y, 'roc_auc', steps=10_000, bags=10_000, bootstrap=True)",
    "calibration": "ensel.calibration.calibrate_models(repeated(100_000), y, 'beta')",
    "auto_select": "ensel.auto_select(repeated(100), y, 'calibration_error')",
}


@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_ends_the_call_and_the_next_one_is_right(call):
    code = f"""
        import signal, threading
        import numpy as np
        import ensel

        def repeated(n_models):
            return np.broadcast_to(p[:, :1], (len(p), n_models))

        def small_job():
            return ensel.auto_select(p[:200], y[:200], "log_loss").weights.tolist()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        rng = np.random.default_rng(0)
        p, y = rng.random((200_000, 8), dtype=np.float32), rng.integers(2, size=200_000)
        expected = small_job()
        for delay in (0.05, 0.4):
            try:
                threading.Timer(delay, signal.raise_signal, [signal.SIGINT]).start()
                {CALLS[call]}
            except KeyboardInterrupt:
                print(small_job() == expected)
    """
    assert run_python(code).split() == ["True"] * 2
