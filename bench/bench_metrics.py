"""One model's score on a million rows, against the Rust package scors."""

import numpy as np
import pytest
import scors

import ensel
from harness import synthetic
from harness.ratios import PeerTime, add_ratio
from harness.timing import best_time


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_roc_auc(dtype, stopwatch, report):
    scores, y = synthetic.one_model(1_000_000)
    scores, flags = scores.astype(dtype), y.astype(np.bool_)
    ours = stopwatch.time_for_ratio(lambda: ensel.metrics.roc_auc(y, scores))
    theirs = best_time(lambda: scors.roc_auc(flags, scores), budget=1.0)

    assert ours.result == pytest.approx(theirs.result, abs=1e-6)
    peers = {"scors": PeerTime(theirs.seconds)}
    add_ratio(report, f"metrics.roc_auc, 1M rows of {dtype}", ours, peers, target=3)
