// What the stages of one call share: the threads, the clock, the progress and the log.
#pragma once

#include "ensel/recipes.hpp"
#include "support/require.hpp"
#include "support/thread_team.hpp"

namespace ensel {

class Context {
 public:
  /// Of the options it reads `time_limit`, `progress`, `run_bags` and `log`.
  explicit Context(Execution execution, RecipeOptions options = {});

  /// Lends the team's threads. It also polls for an interruption: a stage may be too short to, and
  /// a recipe has many.
  const Execution& execution();
  /// One team for all the stages that run their own passes, so that its threads start once.
  ThreadTeam& team() { return team_; }
  const BagRunner& run_bags() const { return options_.run_bags; }

  /// Above 0 even once the time is up; nothing if there is no limit.
  std::optional<double> time_left() const;
  /// Whether work that cannot be cut short would end by the deadline, or just after it.
  /// If not, the call has stopped early, and has time for nothing more.
  bool has_time_for(double seconds);
  ThreadTeam::Clock::time_point deadline() const;

  /// A callback for the next selection, which counts its steps on from those before it.
  std::function<void(size_t, size_t)> next_progress();

  /// Logs a decision.
  template <class... Parts>
  void note(const Parts&... parts) const {
    if (options_.log) options_.log(join(parts...));
  }

  bool stopped_early = false;

 private:
  Execution execution_;
  ThreadTeam team_;
  RecipeOptions options_;
  ThreadTeam::Clock::time_point start_ = ThreadTeam::Clock::now();
  ThreadTeam::Clock::time_point last_poll_ = start_;
  size_t n_steps_ = 0;
};

}  // namespace ensel
