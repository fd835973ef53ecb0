#include <doctest/doctest.h>

#include <stdexcept>

#include "support/thread_team.hpp"

using namespace ensel;

TEST_CASE("a team runs every task once, nested runs included") {
  ThreadTeam team({.n_threads = 4});
  std::vector<std::atomic<int>> calls(400);
  for (int round = 0; round < 50; ++round) {
    team.run(20, 1e6, [&](size_t i) { team.run(20, 1e6, [&](size_t j) { ++calls[i * 20 + j]; }); });
  }
  CHECK(std::ranges::all_of(calls, [](const auto& count) { return count == 50; }));
}

TEST_CASE("every task runs once, whether tasks or threads are more") {
  for (const int n_threads : {2, 3, 12}) {
    ThreadTeam team({.n_threads = n_threads});
    for (const size_t n_tasks : {50, 2, 7, 13}) {
      std::vector<std::atomic<int>> calls(n_tasks);
      team.run(n_tasks, 1e6, [&](size_t i) { ++calls[i]; });
      CHECK(std::ranges::all_of(calls, [](const auto& count) { return count == 1; }));
    }
  }
}

TEST_CASE("items that cost nothing make one task") {
  ThreadTeam team({.n_threads = 4});
  std::vector<std::pair<size_t, size_t>> ranges;
  team.split(1000, 0.0, [&](size_t begin, size_t end) { ranges.emplace_back(begin, end); });
  CHECK(ranges == decltype(ranges){{0, 1000}});
}

TEST_CASE("a team rethrows a task's exception and stays usable") {
  ThreadTeam team({.n_threads = 4});
  const auto fail_once = [](size_t i) {
    if (i == 37) throw std::runtime_error("task 37");
  };
  CHECK_THROWS_WITH(team.run(100, 1e6, fail_once), "task 37");
  CHECK(team.sum(1000, 10, 1e6, [](size_t begin, size_t end) { return double(end - begin); }) ==
        1000);
}

TEST_CASE("polling can abandon tasks that would never end") {
  ThreadTeam team({.n_threads = 3, .poll = [] { throw std::runtime_error("interrupted"); }});
  const auto endless = [&](size_t) {
    for (;;) team.checkpoint();
  };
  CHECK_THROWS_WITH(team.run(3, 1e6, endless), "interrupted");
}

TEST_CASE("a team that borrows its threads keeps its own errors and deadline") {
  ThreadTeam lender({.n_threads = 2});
  // Each task waits for the other, so that both threads take one.
  const auto worker_of = [](ThreadTeam& team) {
    std::atomic<int> n_started = 0;
    std::thread::id worker;
    team.run(2, 1e6, [&, caller = std::this_thread::get_id()](size_t) {
      for (++n_started; n_started < 2;) std::this_thread::yield();
      if (std::this_thread::get_id() != caller) worker = std::this_thread::get_id();
    });
    return worker;
  };
  const std::thread::id lent = worker_of(lender);
  ThreadTeam team({.lender = &lender});
  lender.set_deadline(ThreadTeam::Clock::now());
  CHECK(worker_of(team) == lent);
  CHECK_THROWS_WITH(team.run(9, 1e6, [](size_t) { throw std::runtime_error("own"); }), "own");

  lender.clear_deadline();
  team.set_deadline(ThreadTeam::Clock::now());
  CHECK_THROWS_AS(team.run(9, 1e6, [](size_t) {}), OutOfTime);
  CHECK(worker_of(lender) == lent);
}
