#include "recipes/context.hpp"

#include <cmath>

namespace ensel {
namespace {

constexpr double kNoTime = 1e-9;        // A selection refuses a limit of 0.
constexpr double kGraceSeconds = 0.05;  // Well within the 0.2 s that a limit or Ctrl-C may take.

double seconds_since(ThreadTeam::Clock::time_point start) {
  return std::chrono::duration<double>(ThreadTeam::Clock::now() - start).count();
}

}  // namespace

Context::Context(Execution execution, RecipeOptions options)
    : execution_(std::move(execution)), team_(execution_), options_(std::move(options)) {
  require(options_.time_limit.value_or(1) > 0, part::Argument{"time_limit"},
          " must be a positive number of seconds");
  execution_.lender = &team_;
}

const Execution& Context::execution() {
  if (execution_.poll && seconds_since(last_poll_) > kGraceSeconds) {
    execution_.poll();
    last_poll_ = ThreadTeam::Clock::now();
  }
  return execution_;
}

bool Context::has_time_for(double seconds) {
  execution();
  stopped_early |= seconds_since(start_) + std::max(seconds - kGraceSeconds, 0.0) >=
                   options_.time_limit.value_or(INFINITY);
  return !stopped_early;
}

ThreadTeam::Clock::time_point Context::deadline() const {
  if (options_.time_limit.value_or(INFINITY) > 1e9) return ThreadTeam::Clock::time_point::max();
  const std::chrono::duration<double> limit(*options_.time_limit);
  return start_ + std::chrono::duration_cast<ThreadTeam::Clock::duration>(limit);
}

std::optional<double> Context::time_left() const {
  if (!options_.time_limit) return {};
  return std::max(*options_.time_limit - seconds_since(start_), kNoTime);
}

std::function<void(size_t, size_t)> Context::next_progress() {
  if (!options_.progress) return {};
  return [this, before = n_steps_](size_t done, size_t planned) {
    n_steps_ = before + done;
    options_.progress(n_steps_, before + planned);
  };
}

}  // namespace ensel
