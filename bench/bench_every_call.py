"""Every public call and command at three sizes, against a peer or one read of its input."""

import functools
import importlib
import inspect
import time

import pytest

import ensel
from harness.calls import TOPICS
from harness.calls.call import timed
from harness.calls.inputs import Inputs
from harness.report import Table, duration, factor
from harness.timing import PAUSE_SECONDS

EVERY_CALL = Table(
    "Every call",
    "Each call's time, and that as a multiple of its yardstick's, so less is better. The sizes are "
    "rows and float32 models; a call that trains gets a tenth of the rows, or 300. A read is one "
    "matrix-vector product over the same values.",
)
SIZES = {"small": (1_000, 8), "everyday": (30_000, 36), "large": (200_000, 50)}


@pytest.fixture(scope="module")
def inputs_of(tmp_path_factory):
    return functools.cache(lambda size: Inputs(*SIZES[size], tmp_path_factory.mktemp(size)))


@pytest.fixture(scope="module")
def rows():
    return {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("topic", TOPICS)
@pytest.mark.parametrize("size", SIZES)
def test_every_call(size, topic, inputs_of, rows, report):
    for call in TOPICS[topic](inputs_of(size)):
        if "timing" not in vars(call.yardstick) and call.yardstick.timing.seconds > 1e-4:
            time.sleep(PAUSE_SECONDS)  # Its BLAS threads go on spinning for a while.
        timing = timed(call.run)
        assert call.is_right is None or call.is_right(timing.result), (call.name, call.form)
        if (key := (call.name, call.form)) not in rows:
            rows[key] = {"call": f"`{call.name}`", "on": call.form, "against": call.yardstick.name}
            report.add(EVERY_CALL, rows[key])
        multiple = factor(timing.seconds / call.yardstick.timing.seconds)
        rows[key]["{:,} by {}".format(*SIZES[size])] = f"{duration(timing.seconds)}, {multiple}"


def test_no_public_function_or_class_is_left_out(inputs_of):
    """Classes that are results, and calls that do no work, need no time of their own."""
    timed_names = {call.name for topic in TOPICS.values() for call in topic(inputs_of("small"))}
    modules = "analysis bundling calibration combine compress io library metrics plot sklearn"
    public = {name: getattr(ensel, name) for name in ensel.__all__}
    for module in modules.split():
        own = importlib.import_module(f"ensel.{module}")
        public |= {f"{module}.{name}": getattr(own, name) for name in own.__all__}
    working = {
        name for name, own in public.items() if inspect.isfunction(own) or hasattr(own, "fit")
    }
    assert working - timed_names == {"build_info", "cmake_prefix"}
