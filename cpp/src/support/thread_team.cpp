#include "support/thread_team.hpp"

#include <system_error>
#include <tuple>
#include <utility>

#ifdef __GLIBC__
#include <pthread.h>
#include <sched.h>
#endif

#include "support/require.hpp"

namespace ensel {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 50ms;
constexpr auto kSpinTime = 200us;        // Bridges the serial gap between two steps.
constexpr double kWorthSharingNs = 4e3;  // A hand-over costs a few cache misses.
constexpr double kWorthHiringNs = 4e5;   // Starting and joining a thread costs about 0.2 ms.
constexpr int kMaxThreads = 1024;

/// Unwinds a task whose job has already failed elsewhere.
struct Abandoned {};

/// In a library loaded at run time, a thread's exception state is allocated at its first use, and
/// glibc aborts if that fails. So the first use must not be to throw std::bad_alloc.
void prepare_to_throw() { std::ignore = std::current_exception(); }

/// Waits actively for a short while, and says whether `done` came true. On a busy machine, a thread
/// that gives way loses its core for milliseconds, which only an idle worker can afford.
template <class Done>
bool spin_until(const Done& done, bool gives_way) {
  const auto start = ThreadTeam::Clock::now();
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    if (gives_way) std::this_thread::yield();
  } while (ThreadTeam::Clock::now() - start < kSpinTime);
  return false;
}

/// Linux may queue a new thread behind its busy parent for milliseconds, most of all in a virtual
/// machine. This moves it to another CPU, and then leaves it as free as it was.
void send_elsewhere([[maybe_unused]] std::thread& worker) {
#ifdef __GLIBC__
  cpu_set_t allowed;
  const int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(own, &others);
  if (pthread_setaffinity_np(worker.native_handle(), sizeof others, &others) == 0) {
    pthread_setaffinity_np(worker.native_handle(), sizeof allowed, &allowed);
  }
#endif
}

}  // namespace

ThreadTeam::ThreadTeam(Execution execution)
    : execution_(std::move(execution)),
      employer_(execution_.lender != nullptr ? execution_.lender->employer_ : *this),
      next_poll_(Clock::now() + kPollInterval) {
  prepare_to_throw();
  require(execution_.n_threads >= 0 && execution_.n_threads <= kMaxThreads,
          "n_threads must be from 0 to ", kMaxThreads, "; got ", execution_.n_threads);
}

ThreadTeam::~ThreadTeam() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
    ++epoch_;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadTeam::checkpoint() {
  if (failed_.load(std::memory_order_relaxed)) throw Abandoned{};
  const auto now = Clock::now();
  if (std::this_thread::get_id() == owner_ && execution_.poll && now >= next_poll_) {
    execution_.poll();
    next_poll_ = Clock::now() + kPollInterval;
  }
  if (now >= deadline_.load(std::memory_order_relaxed)) throw OutOfTime{};
}

int ThreadTeam::n_threads() {
  if (&employer_ != this) return employer_.n_threads();
  if (execution_.n_threads == 0) execution_.n_threads = default_threads();
  return std::min(execution_.n_threads, kMaxThreads);
}

bool ThreadTeam::worth_sharing(size_t n_tasks, double task_ns) {
  const double total_ns = static_cast<double>(n_tasks) * task_ns;
  if (n_tasks < 2 || sharing_ || total_ns < kWorthSharingNs) return false;
  unshared_ns_ += std::max(total_ns - 6 * kWorthSharingNs, 0.0);  // A short job would gain little.
  if (unshared_ns_ < kWorthHiringNs) return false;
  const double useful = std::min(static_cast<double>(n_tasks), total_ns / kTaskNs);
  hire(static_cast<size_t>(std::min<double>(n_threads(), useful)) - 1);
  return !workers_.empty();
}

void ThreadTeam::hire(size_t n_workers) {
  try {
    while (workers_.size() < n_workers) {
      send_elsewhere(workers_.emplace_back([this, seat = workers_.size() + 1] { work(seat); }));
    }
  } catch (const std::system_error&) {
    execution_.n_threads = static_cast<int>(workers_.size()) + 1;  // The system allows no more.
  }
}

void ThreadTeam::share(Job job) {
  sharing_ = true;
  job.n_lanes = std::min(workers_.size() + 1, lanes_.size());
  for (size_t i = 0; i < job.n_lanes; ++i) {
    lanes_[i].next.store(i * job.n_tasks / job.n_lanes, std::memory_order_relaxed);
    lanes_[i].end = (i + 1) * job.n_tasks / job.n_lanes;
  }
  job_ = &job;
  ++epoch_;
  if (n_asleep_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  drain(job, 0);
  job_ = nullptr;
  ThreadTeam& team = job.team;
  if (!spin_until([&] { return n_inside_ == 0; }, false)) {
    while (n_inside_ != 0) {
      std::this_thread::sleep_for(50us);
      try {
        team.checkpoint();
      } catch (const OutOfTime&) {
        continue;  // The workers meet the deadline at their own checkpoints.
      } catch (...) {
        team.fail();
      }
    }
  }
  sharing_ = false;
  if (team.failed_ && team.failed_.exchange(false))
    std::rethrow_exception(std::exchange(team.error_, nullptr));
}

void ThreadTeam::drain(Job job, size_t seat) noexcept {
  try {
    for (size_t turn = 0; turn < job.n_lanes; ++turn) {
      Lane& lane = lanes_[(seat + turn) % job.n_lanes];
      for (size_t i = lane.next++; i < lane.end; i = lane.next++) {
        job.team.checkpoint();
        job.call(job.task, i);
      }
    }
  } catch (...) {
    job.team.fail();
  }
}

void ThreadTeam::fail() noexcept {
  const std::lock_guard lock(mutex_);
  if (!failed_) error_ = std::current_exception();
  failed_ = true;
}

void ThreadTeam::work(size_t seat) noexcept {
  prepare_to_throw();
  for (size_t seen = 0;;) {
    const auto called = [&] { return epoch_ != seen; };
    if (!spin_until(called, true)) {
      std::unique_lock lock(mutex_);
      ++n_asleep_;
      wake_.wait(lock, called);
      --n_asleep_;
    }
    seen = epoch_;
    if (dismissed_) return;
    ++n_inside_;
    if (const Job* job = job_) drain(*job, seat);
    --n_inside_;
  }
}

}  // namespace ensel
