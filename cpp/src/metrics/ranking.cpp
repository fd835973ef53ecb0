#include "metrics/ranking.hpp"

#include "metrics/pair_count.hpp"
#include "support/require.hpp"

namespace ensel {

void require_two_classes(const CheckedTargets& truth, const Metric& metric) {
  require(std::ranges::count_if(truth.class_weights, [](double w) { return w > 0; }) >= 2,
          Fault::undefined_metric, metric.name(), " needs both classes, but ", part::kY,
          " has only one class", among_counted_rows(truth));
}

Ranking::Ranking(const CheckedTargets& truth, size_t column, ThreadTeam& team)
    : truth_(truth),
      column_(column),
      block_(8192),
      slots_(ThreadTeam::count_chunks(truth.n_rows, block_) + 1) {
  const int32_t positive = truth.class_of(column);
  positives_ = truth.class_weights[static_cast<size_t>(positive)];
  negatives_ = weight_of_others(truth, static_cast<size_t>(positive));
  team.split(truth.n_rows, block_, 0.5, [&](size_t begin, size_t end) {
    size_t n_positive = 0;
    size_t n_counted = 0;
    for (size_t row = begin; row < end; ++row) {
      const bool counted = truth.weight(row) > 0;
      n_counted += counted;
      n_positive += counted & (truth.labels[row] == positive);
    }
    slots_[begin / block_] = {n_positive, n_counted - n_positive};
  });
  size_t next = 1;
  for (Slots& slots : slots_) next += std::exchange(slots.positive, next);
  ++next;
  for (Slots& slots : slots_) next += std::exchange(slots.negative, next);
}

template <class Item>
Buffer<Item> Ranking::by_kind(const Blended& blended, ThreadTeam& team) const {
  const auto make_item = [](double sum, [[maybe_unused]] double weight) {
    if constexpr (std::is_same_v<Item, double>) {
      return sum;
    } else {
      return Item{sum, weight};
    }
  };
  const Slots ends = slots_.back();
  Buffer<Item> items(ends.negative);
  items[0] = items[ends.positive] = make_item(-INFINITY, 0);
  team.split(truth_.n_rows, block_, 1.5, [&](size_t begin, size_t end) {
    const Buffer<double> sums = blended.only(column_).sums(begin, end);
    const double* sum = sums.data();
    const int32_t positive = truth_.class_of(column_);
    Slots next = slots_[begin / block_];
    for (size_t row = begin; row < end; ++row, ++sum) {
      const double weight = truth_.weight(row);
      if (weight == 0) continue;
      const size_t is_positive = truth_.labels[row] == positive;
      items[next.negative + is_positive * (next.positive - next.negative)] =
          make_item(*sum, weight);
      next.positive += is_positive;
      next.negative += 1 - is_positive;
    }
  });
  return items;
}

template <class Item>
std::array<std::span<Item>, 2> Ranking::runs_of(Buffer<Item>& items) const {
  Item* const middle = items.data() + slots_.back().positive;
  return {std::span(items.data() + 1, middle), std::span(middle + 1, items.end())};
}

template <class Item>
Buffer<Item> Ranking::sorted(const Blended& blended, ThreadTeam& team) const {
  Buffer<Item> items = by_kind<Item>(blended, team);
  for (const std::span<Item> run : runs_of(items)) sort_by_value(run, team);
  return items;
}

double Ranking::pairs_in_order(const Blended& blended, ThreadTeam& team) const {
  Buffer<double> sums = by_kind<double>(blended, team);
  const auto [positives, negatives] = runs_of(sums);
  return count_pairs_in_order(positives, negatives, team);
}

template Buffer<double> Ranking::sorted(const Blended&, ThreadTeam&) const;
template Buffer<Weighted> Ranking::sorted(const Blended&, ThreadTeam&) const;

}  // namespace ensel
