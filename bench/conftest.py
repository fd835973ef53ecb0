"""The options and fixtures of the benchmarks, and the report that follows them.

A topic is one ``bench_*.py`` file. Its tests time ensel with the ``stopwatch`` fixture, assert the
answer, and add a row to the ``report`` fixture: to `harness.ratios.RATIOS` or to a `Table` of
their own. A wrong answer fails the run; a missed target is only shown.
"""

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

import ensel
from harness.report import Report
from harness.timing import Stopwatch

REPORT = pytest.StashKey[Report]()
FIRST_TOPICS = (
    "bench_selection",
    "bench_blend",
    "bench_calibration",
    "bench_metrics",
    "bench_weights",
)


def _topic_rank(topic: str) -> int:
    return FIRST_TOPICS.index(topic) if topic in FIRST_TOPICS else len(FIRST_TOPICS)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--one-thread",
        action="store_true",
        help="in the table of ratios, also time ensel on one thread",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.stash[REPORT] = Report()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(
        key=lambda item: (item.get_closest_marker("headline") is None, _topic_rank(item.path.stem))
    )


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if text := terminalreporter.config.stash[REPORT].markdown():
        build = ", ".join(f"{key} {value}" for key, value in ensel.build_info().items())
        terminalreporter.section("report")
        terminalreporter.write_line(f"ensel: {build}\n\n{text}")


@pytest.fixture
def report(pytestconfig: pytest.Config) -> Report:
    return pytestconfig.stash[REPORT]


@pytest.fixture
def stopwatch(benchmark: BenchmarkFixture, pytestconfig: pytest.Config) -> Stopwatch:
    return Stopwatch(benchmark, also_one_thread=pytestconfig.getoption("--one-thread"))
