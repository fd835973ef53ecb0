// The threads of one call.
//
// A team starts its workers only once there is enough work to pay for them, and joins them when
// the call ends, so nothing survives to be broken by a fork. Each thread starts on its own stretch
// of the tasks, so that from run to run it meets the data that its cache holds. It then claims what
// is left of the others': the caller never waits for a worker that the system has not scheduled.
// Callers cut their work into tasks by the data's size alone, which keeps every result independent
// of the thread count. A team with a lender starts none, but keeps its own deadline and errors.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "ensel/execution.hpp"

namespace ensel {

/// Thrown by a checkpoint once the team's deadline has passed.
struct OutOfTime {};

class ThreadTeam {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ThreadTeam(Execution execution);
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  /// Calls `task(i)` for every i below `n_tasks`, each of which takes roughly `task_ns`.
  /// Rethrows the first exception. Inside another parallel run, the tasks run in place.
  template <class Task>
  void run(size_t n_tasks, double task_ns, const Task& task) {
    if (employer_.worth_sharing(n_tasks, task_ns)) {
      employer_.share({*this, n_tasks, &task,
                       [](const void* f, size_t i) { (*static_cast<const Task*>(f))(i); }});
      return;
    }
    for (size_t i = 0; i < n_tasks; ++i) {
      if (i > 0) checkpoint();
      task(i);
    }
  }

  /// Calls `task(begin, end)` for consecutive ranges of `chunk` items.
  template <class Task>
  void split(size_t n_items, size_t chunk, double item_ns, const Task& task) {
    run(count_chunks(n_items, chunk), item_ns * static_cast<double>(std::min(chunk, n_items)),
        [&](size_t i) { task(i * chunk, std::min(n_items, (i + 1) * chunk)); });
  }

  /// As `split`, in ranges just long enough to be worth a task. For independent items only.
  template <class Task>
  void split(size_t n_items, double item_ns, const Task& task) {
    split(n_items, items_within(kTaskNs, item_ns), item_ns, task);
  }

  /// Adds up `part(begin, end)` over ranges of `chunk` items, in order.
  template <class Part>
  double sum(size_t n_items, size_t chunk, double item_ns, const Part& part) {
    if (n_items <= chunk) return part(size_t{0}, n_items);
    std::vector<double> parts(count_chunks(n_items, chunk));
    split(n_items, chunk, item_ns,
          [&](size_t begin, size_t end) { parts[begin / chunk] = part(begin, end); });
    double total = 0;
    for (const double value : parts) total += value;
    return total;
  }

  /// Throws if the call is interrupted, out of time, or has failed on another thread.
  /// Runs between tasks; a task that can take over 50 ms calls it too.
  void checkpoint();
  /// A checkpoint for the inside of a tight loop.
  void checkpoint_every(size_t iteration) {
    if (iteration % 65536 == 65535) checkpoint();
  }

  /// The most threads that the team may use.
  int n_threads();

  void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }
  void clear_deadline() { deadline_ = Clock::time_point::max(); }

  static size_t count_chunks(size_t n_items, size_t chunk) { return (n_items + chunk - 1) / chunk; }
  /// Just enough items to take `task_ns`. None counts as quicker than a picosecond.
  static size_t items_within(double task_ns, double item_ns) {
    return static_cast<size_t>(task_ns / std::max(1e-3, item_ns)) + 1;
  }

 private:
  static constexpr double kTaskNs = 4e3;

  struct Job {
    ThreadTeam& team;
    size_t n_tasks;
    const void* task;
    void (*call)(const void* task, size_t index);
    size_t n_lanes = 0;
  };

  /// A stretch of a job's tasks. Where there are more threads than lanes, several start on each.
  struct alignas(64) Lane {
    std::atomic<size_t> next = 0;
    size_t end = 0;
  };

  bool worth_sharing(size_t n_tasks, double task_ns);
  void hire(size_t n_workers);
  void share(Job job);
  void drain(Job job, size_t seat) noexcept;
  void fail() noexcept;
  void work(size_t seat) noexcept;

  Execution execution_;
  ThreadTeam& employer_;  // Whose workers it uses.
  const std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_poll_;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  std::vector<std::thread> workers_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::exception_ptr error_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> dismissed_ = false;
  std::atomic<int> n_asleep_ = 0;

  // What changes with each job stays off the cache lines that a checkpoint reads.
  alignas(64) double unshared_ns_ = 0;
  bool sharing_ = false;
  alignas(64) std::atomic<size_t> epoch_ = 0;
  std::atomic<const Job*> job_ = nullptr;
  std::atomic<int> n_inside_ = 0;
  std::array<Lane, 8> lanes_;
};

}  // namespace ensel
