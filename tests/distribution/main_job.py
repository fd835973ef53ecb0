"""Select, predict, save and load with an installed ensel and only its required dependencies."""

import importlib.metadata
import importlib.resources
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

import ensel

package = Path(ensel.__file__).resolve().parent
assert package.parent == Path(sysconfig.get_path("platlib")).resolve(), package

info = ensel.build_info()
assert info["version"] == importlib.metadata.version("ensel")

(entry_point,) = importlib.metadata.entry_points(group="cmake.prefix", name="ensel")
assert str(importlib.resources.files(entry_point.load())) == ensel.cmake_prefix()

rng = np.random.default_rng(0)
y = rng.integers(2, size=500)
predictions = 1 / (1 + np.exp(0.5 - y[:, None] + rng.normal(size=(500, 30))))

for metric in ("rmse", "log_loss", "roc_auc"):
    ensemble = ensel.select(predictions, y, metric, steps=20)
    expected = ensel.reference.select(predictions, y, metric, steps=20)
    np.testing.assert_array_equal(ensemble.order, expected.order)
    np.testing.assert_allclose(ensemble.predict(predictions), predictions @ ensemble.weights)

calibrated = ensel.select(predictions, y, "log_loss", calibrate="platt")
with tempfile.TemporaryDirectory() as folder:
    calibrated.save(Path(folder, "ensemble.json"))
    loaded = ensel.load(Path(folder, "ensemble.json"))
np.testing.assert_array_equal(loaded.predict(predictions), calibrated.predict(predictions))

print(f"The main job passed: {info}")
