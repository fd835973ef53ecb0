"""A forecast hub with gaps, refitted each week on what was known by then."""

import numpy as np
import pytest

import ensel
from harness.libraries import REAL_LIBRARIES
from harness.report import Table, verdict

pytestmark = pytest.mark.quality

FLUSIGHT = Table(
    "Forecasts with gaps",
    "Mean pinball loss on FluSight 2024-25, from its ninth week. Each week's fit has the forecasts "
    'whose target week had passed, and on_invalid="fill".',
)


def test_flusight(report):
    path = REAL_LIBRARIES / "published" / "flusight.npz"
    if not path.exists():
        pytest.skip("needs the published libraries in ../shared")
    hub = dict(np.load(path))
    p, y, issued = hub["predictions"], hub["y"], hub["issued"]
    metric = ensel.Metric("pinball", quantiles=hub["quantiles"])
    weeks = np.unique(issued)[8:]
    tested = np.concatenate([np.flatnonzero(issued == week) for week in weeks])

    def refitted(method):
        for week in weeks:
            known = hub["known"] < week
            yield method(p[known], y[known], metric, on_invalid="fill").predict(p[issued == week])

    forecasts = {
        "the hub's ensemble": hub["hub_ensemble"][tested],
        "the teams' median": np.nanmedian(p[tested], axis=1),
        "auto_select": np.concatenate(list(refitted(ensel.auto_select))),
        "blend": np.concatenate(list(refitted(ensel.blend))),
    }
    losses = ensel.score_models(forecasts, y[tested], metric)
    for name, loss in zip(forecasts, losses, strict=True):
        beats = verdict(loss < losses[0]) if name == "blend" else ""
        report.add(FLUSIGHT, {"method": name, "loss": f"{loss:.2f}", "beats the hub": beats})
