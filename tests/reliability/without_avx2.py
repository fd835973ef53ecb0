"""Run under emulation by `make test-without-avx2`: no wide instruction may be on any path."""

import numpy as np

import ensel

assert ensel.build_info()["simd"] == "baseline", "this CPU has AVX2"

rng = np.random.default_rng(0)
labels = rng.integers(2, size=300)
predictions = 1 / (1 + np.exp(0.5 - labels[:, None] + rng.normal(size=(300, 20))))

for y, metrics in [
    (labels, "accuracy f1 lift roc_auc average_precision break_even log_loss calibration_error"),
    (labels, "sar brier balanced_accuracy mcc quadratic_kappa"),
    (labels + rng.random(300), "rmse mse mae r2 rmsle pinball"),
]:
    for metric in metrics.split():
        order = ensel.select(predictions, y, metric, steps=5).order
        assert (
            order.tolist() == ensel.reference.select(predictions, y, metric, steps=5).order.tolist()
        )

for method in ("platt", "isotonic", "beta", "temperature", "venn_abers"):
    assert ensel.select(predictions, labels, "roc_auc", calibrate=method, bags=3).score > 0.9

print(f"Passed: {ensel.build_info()}")
