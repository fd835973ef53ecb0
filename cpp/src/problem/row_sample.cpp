#include "problem/row_sample.hpp"

#include <numeric>

#include "data/row_block.hpp"
#include "data/strided_read.hpp"

namespace ensel {
namespace {

// A row of a rare class tells about as much as this many rows where the classes are even.
constexpr size_t kRowsPerRareRow = 20;

// Multiples of the golden ratio spread evenly, and fall in step with no cycle in the rows.
double golden_turn(size_t index) { return static_cast<uint32_t>(index * 0x9e3779b9) * 0x1p-32; }

/// The places below n whose turn is below most / n. They lie one of three steps apart (the
/// three-gap theorem), so the others need no visit.
Rows spread_places(size_t n, size_t most) {
  Rows places;
  if (most >= n) {
    places.resize(n);
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  const double share = static_cast<double>(most) / static_cast<double>(n);
  size_t up = 1, down = 1;
  while (up < n && golden_turn(up) >= share) ++up;
  while (down < n && 1 - golden_turn(down) >= share) ++down;
  const auto [shorter, longer] = std::minmax(up, down);
  for (size_t place = 0; most > 0 && place < n;) {
    places.push_back(static_cast<uint32_t>(place));
    place += golden_turn(place + shorter) < share  ? shorter
             : golden_turn(place + longer) < share ? longer
                                                   : shorter + longer;
  }
  return places;
}

template <class T>
Predictions copy_as(const Predictions& given, std::span<const uint32_t> rows, Problem& owner,
                    ThreadTeam& team) {
  const size_t n_columns = given.n_columns();
  const size_t n_cells = rows.size() * n_columns;
  Buffer<T> cells(given.n_models() * n_cells);
  team.split(rows.size(), block_rows(n_columns, 256), static_cast<double>(given.n_models()),
             [&](size_t begin, size_t end) {
               Buffer<double> block((end - begin) * n_columns);
               const RowBlock listed(given, rows.subspan(begin, end - begin));
               for (size_t model = 0; model < given.n_models(); ++model) {
                 T* const out = &cells[model * n_cells + begin * n_columns];
                 if constexpr (std::is_same_v<T, double>) {
                   listed.read(model, out);
                 } else if (const float* floats = listed.floats(model)) {
                   std::copy_n(floats, block.size(), out);
                 } else {
                   listed.read(model, block.data());
                   std::ranges::copy(block, out);
                 }
               }
             });
  const Predictions copy = Predictions::models_first(owner.keep(std::move(cells)).data(),
                                                     given.n_models(), rows.size(), n_columns);
  std::vector<ModelView> views;
  std::vector<std::string> names;
  for (size_t model = 0; model < given.n_models(); ++model) {
    views.push_back(copy.model(model));
    names.push_back(given.name(model));
  }
  return {std::move(views), rows.size(), n_columns, std::move(names)};
}

}  // namespace

Predictions copy_rows(const Predictions& given, std::span<const uint32_t> rows, Problem& owner,
                      ThreadTeam& team) {
  return (fits_float32(given) ? copy_as<float> : copy_as<double>)(given, rows, owner, team);
}

Targets copy_targets(const Problem& whole, std::span<const uint32_t> rows, Problem& owner) {
  const auto keep_rows = [&]<class T>(std::span<const T>& all) {
    const size_t width = all.size() / whole.n_rows();
    std::vector<T> kept(rows.size() * width);
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t c = 0; c < width; ++c) kept[i * width + c] = all[rows[i] * width + c];
    }
    all = owner.keep(std::move(kept));
  };
  Targets targets = whole.targets;
  keep_rows(targets.labels);
  keep_rows(targets.values);
  keep_rows(targets.weights);
  keep_rows(targets.groups);
  keep_rows(targets.events);
  return targets;
}

double row_hash(const Targets& targets, size_t row) {
  return golden_turn(targets.groups.empty() ? row : static_cast<size_t>(targets.groups[row]));
}

Rows counted_rows(std::span<const double> weights, size_t n_rows, size_t most) {
  const size_t n_counted = n_rows - static_cast<size_t>(std::ranges::count(weights, 0.0));
  Rows rows = spread_places(n_counted, most);
  if (n_counted == n_rows) return rows;
  auto next = rows.begin();
  for (uint32_t row = 0, n_seen = 0; next != rows.end(); ++row) {
    if (weights[row] != 0 && n_seen++ == *next) *next++ = row;
  }
  return rows;
}

size_t effective_rows(const Problem& problem) {
  size_t n_rows = 0;
  std::vector<size_t> in_class(std::max<size_t>(problem.n_classes(), 1));
  for (size_t row = 0; row < problem.n_rows(); ++row) {
    if (problem.weight(row) == 0) continue;
    ++n_rows;
    if (problem.has_labels()) ++in_class[static_cast<size_t>(problem.targets.labels[row])];
  }
  return std::min(n_rows, kRowsPerRareRow * (n_rows - std::ranges::max(in_class)) + 1);
}

Problem sample_rows(const Problem& whole, size_t most_rows, const Execution& execution) {
  if (whole.metric.function() || whole.n_rows() <= 2 * most_rows) return whole;
  const double share = static_cast<double>(most_rows) / static_cast<double>(effective_rows(whole));
  Rows rows;
  for (uint32_t row = 0; row < whole.n_rows(); ++row) {
    if (whole.weight(row) > 0 && row_hash(whole.targets, row) < share) rows.push_back(row);
  }
  if (share > 0.5 || rows.size() < most_rows / 2) return whole;

  Problem owner = whole;
  const Targets targets = copy_targets(whole, rows, owner);
  // A few large groups may leave the sample with one class, or with no event.
  if (!targets.events.empty() && std::ranges::max(targets.events) == 0) return whole;
  ThreadTeam team(execution);
  owner.predictions = copy_rows(whole.predictions, rows, owner, team);
  owner.is_sample = true;
  const Problem sample = owner.with_targets(targets, execution);
  return effective_rows(sample) < most_rows / 4 ? whole : sample;
}

}  // namespace ensel
