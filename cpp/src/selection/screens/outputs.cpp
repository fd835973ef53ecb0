// Many outputs, by the one-output screen of each: a mean of lower bounds bounds the mean.
// No output can rule a candidate out by itself, so each is asked to bound them all.
#include "metrics/outputs.hpp"

#include "registry.hpp"

namespace ensel {
namespace {

class EachOutputScreen : public Screen {
 public:
  EachOutputScreen(const Contest& contest, Team& team)
      : parts_(split_outputs(contest.truth, contest.metric, team)),
        states_(parts_.size()),
        places_(contest.library.n_models()) {
    part_ns_ = 0.1 * static_cast<double>(contest.truth.n_rows * contest.models.size());
    team.run(parts_.size(), part_ns_, [&](size_t i) {
      states_[i].library = &contest.library.part(parts_[i].column);
      states_[i].screen = make_screen(
          {*states_[i].library, parts_[i].truth, parts_[i].metric, contest.models}, team);
    });
  }

  bool is_whole() const {
    return std::ranges::all_of(states_, [](const State& state) { return state.screen != nullptr; });
  }

  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team) override {
    const bool restarts = std::exchange(epoch_, blend.epoch()) != blend.epoch();
    team.run(parts_.size(), part_ns_, [&](size_t i) {
      State& state = states_[i];
      if (!state.blend) state.blend.emplace(state.library->exact(), team);
      while (restarts && state.blend->size() > 0) state.blend->remove_at(state.blend->size() - 1);
      while (state.blend->size() < blend.size())
        state.blend->add(blend.order()[state.blend->size()]);
      state.blend->settle(team);
      state.bounds =
          state.screen->shortlist(*state.blend, candidates, {margin.scale, INFINITY}, team);
    });
    std::vector<Bound> bounds;
    for (const size_t model : candidates) {
      places_[model] = bounds.size();
      bounds.push_back({model, 0, true});
    }
    for (size_t i = 0; i < parts_.size(); ++i) {
      for (const Bound& part : states_[i].bounds) {
        Bound& bound = bounds[places_[part.model]];
        bound.lower += parts_[i].share * part.lower;
        bound.exact = bound.exact && part.exact;
      }
    }
    return bounds;
  }

 private:
  struct State {
    const Library* library = nullptr;
    std::unique_ptr<Screen> screen;
    std::optional<Blend> blend;
    std::vector<Bound> bounds;
  };

  std::deque<OutputPart> parts_;
  std::vector<State> states_;
  std::vector<size_t> places_;  // Each model's place among the candidates.
  double part_ns_ = 0;
  size_t epoch_ = 0;
};

}  // namespace

std::unique_ptr<Screen> screen_each_output(const Contest& contest, Team& team) {
  auto screen = std::make_unique<EachOutputScreen>(contest, team);
  return screen->is_whole() ? std::move(screen) : nullptr;
}

}  // namespace ensel
