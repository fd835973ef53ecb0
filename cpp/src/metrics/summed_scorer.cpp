#include "metrics/summed_scorer.hpp"

#include "data/domain.hpp"
#include "data/row_block.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace {

constexpr size_t kMostTotals = size_t{1} << 18;  // Held at once, until they are added in order.

}  // namespace

double SummedScorer::score(const Blended& blended, ThreadTeam& team) const {
  const size_t n_columns = blended.n_columns();
  const auto part = [&](size_t begin, size_t end) {
    return total(blended.sums(begin, end).data(), blended.count, begin, end);
  };
  const double row_ns = cell_ns() * static_cast<double>(n_columns);
  return from_total(team.sum(blended.source.n_rows(), block_rows(n_columns), row_ns, part));
}

std::vector<double> SummedScorer::score_prefixes(const Predictions& source,
                                                 std::span<const size_t> picks,
                                                 std::span<const size_t> sizes,
                                                 ThreadTeam& team) const {
  const size_t n_rows = source.n_rows();
  const size_t block = block_rows(source.n_columns());
  const size_t round = block * std::max<size_t>(kMostTotals / sizes.size(), 8);
  const double row_ns = cell_ns() * static_cast<double>(source.n_columns() * sizes.back());
  std::vector<double> scores(sizes.size());
  for (size_t first = 0; first < n_rows; first += round) {
    const size_t n = std::min(round, n_rows - first);
    Buffer<double> totals(ThreadTeam::count_chunks(n, block) * sizes.size());
    team.split(n, block, row_ns, [&](size_t begin, size_t end) {
      Buffer<double> sums((end - begin) * source.n_columns());
      for (size_t size = 1, i = 0; i < sizes.size(); ++size) {
        if (size % 256 == 0) team.checkpoint();
        read_rows(source, picks[size - 1], first + begin, first + end, sums.data(),
                  size > 1 ? sums.data() : nullptr);
        if (size < sizes[i]) continue;
        totals[begin / block * sizes.size() + i++] =
            total(sums.data(), static_cast<double>(size), first + begin, first + end);
      }
    });
    for (size_t i = 0; i < totals.size(); ++i) scores[i % sizes.size()] += totals[i];
  }
  for (double& score : scores) score = from_total(score);
  return scores;
}

std::vector<double> SummedScorer::score_each(const Predictions& source, ThreadTeam& team) const {
  constexpr size_t kModelsAtOnce = 32;
  const size_t n_models = source.n_models();
  const size_t block = block_rows(source.n_columns());
  const std::vector<size_t> models = indices_below(n_models);
  Buffer<double> totals(ThreadTeam::count_chunks(source.n_rows(), block) * n_models);
  for_each_tile(
      source, kModelsAtOnce, block, team, [&](size_t first, size_t last, size_t begin, size_t end) {
        const RowBlock rows(source, begin, end, std::span(models).subspan(first, last - first));
        Buffer<double> cells((end - begin) * source.n_columns());
        for (size_t model = first; model < last; ++model) {
          rows.read(model, cells.data());
          totals[begin / block * n_models + model] = total(cells.data(), 1, begin, end);
        }
      });
  std::vector<double> scores(n_models);
  for (size_t i = 0; i < totals.size(); ++i) scores[i % n_models] += totals[i];
  for (double& score : scores) score = from_total(score);
  return scores;
}

}  // namespace ensel
