// Prediction, a block of rows at a time: the members are read once, and nothing of the size of the
// input is allocated.
#include <cfloat>
#include <cmath>
#include <numeric>

#include "calibration/calibrators.hpp"
#include "calibration/rows.hpp"
#include "data/strided_read.hpp"
#include "ensemble/member_block.hpp"
#include "ensemble/weighing.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

class Block {
 public:
  /// `predictions` has every model, or only the members.
  Block(const Ensemble& ensemble, const Predictions& predictions, size_t begin, size_t end,
        OnInvalid on_invalid)
      : given(ensemble, predictions, begin, end, on_invalid, 2),
        formula_(ensemble.formula()),
        members_(ensemble.members()),
        n_rows_(end - begin),
        n_cells_(n_rows_ * formula_.n_columns) {}

  void predict(std::span<double> out) {
    given.admit();
    combine(out);
  }

  MemberBlock given;  ///< Each member's cells, a part's, and spare ones.

 private:
  /// What a step that takes log-odds accepts. Its logarithms go on rising beyond 0 and 1.
  const Domain& for_log_odds() const {
    return formula_.of_any_scores ? kScores : kNearProbabilities;
  }

  void combine(std::span<double> out) {
    if (formula_.columns != Columns::log_densities) return predict_values(out);
    // Scaling each row by its highest density keeps the others from overflowing.
    std::vector<double> highest(member(0).begin(), member(0).end());
    for (size_t i = 1; i < members_.size(); ++i) {
      std::ranges::transform(highest, member(i), highest.begin(), std::ranges::max);
    }
    for (size_t i = 0; i < members_.size(); ++i) {
      std::ranges::transform(member(i), highest, member(i).begin(),
                             [](double value, double top) { return std::exp(value - top); });
    }
    predict_values(out);
    for (size_t i = 0; i < n_cells_; ++i) out[i] = std::log(out[i]) + highest[i];
  }

  void predict_values(std::span<double> out) {
    if (formula_.linear) {
      predict_linear(formula_, members_, reader(formula_.linear->space), out);
    } else if (!formula_.parts.empty()) {
      predict_mean(out);
    }
    if (const auto& correction = formula_.correction) correct(formula_, reader(*correction), out);
    if (formula_.linear || formula_.correction) {
      require(all_within(out, kFinite),
              "the weighted sum of the predictions overflows; rescale them");
    }
    calibrate(formula_.output, out);
    for (size_t i = 0; !formula_.offsets.empty() && i < n_cells_; ++i) {
      const double shifted = out[i] + formula_.offsets[i % formula_.n_columns];
      out[i] = formula_.offsets_keep_sign && out[i] >= 0 ? std::max(shifted, 0.0) : shifted;
    }
    if (!formula_.rising.empty()) sort_rows(out);
    for (size_t i = 0; formula_.least_output && i < n_cells_; ++i) {
      require(out[i] >= *formula_.least_output, Fault::out_of_domain, part::kPredictions,
              ": the blend holds ", out[i], " at ",
              part::Row{given.first_row() + i / formula_.n_columns},
              ", which its metric cannot score; clip the models' negative values");
    }
  }

  void predict_mean(std::span<double> out) {
    const std::span<double> mean = member(members_.size());
    average(formula_.parts[0], out);
    for (const MeanComponent& part : std::span(formula_.parts).subspan(1)) {
      average(part, mean);
      for (size_t i = 0; i < n_cells_; ++i) out[i] += mean[i];
    }
    for (double& value : out) value /= static_cast<double>(formula_.parts.size());
  }

  /// A model's cells, which must lie in the domain.
  std::span<const double> checked(size_t model, const Domain& domain) {
    const auto i =
        static_cast<size_t>(std::ranges::lower_bound(members_, model) - members_.begin());
    given.require_within(i, domain, "the ensemble");
    return member(i);
  }

  CellsOf reader(Space space) {
    const Domain* domain = space == Space::logit ? &for_log_odds()
                           : space == Space::log ? &kAboveMinusOne
                                                 : &kFinite;
    return [this, domain](size_t model) { return checked(model, *domain); };
  }

  CellsOf reader(const Correction& correction) {
    if (!correction.maps) return reader(correction.space);
    return [this, &correction](size_t model) {
      const auto& maps = correction.maps->models()[correction.place_of(model)];
      return checked(model, calibration::needs_probabilities(maps) ? for_log_odds() : kFinite);
    };
  }

  void sort_rows(std::span<double> cells) {
    const size_t n_columns = formula_.n_columns;
    const std::span<double> row = spare().first(n_columns);
    for (size_t first = 0; first < n_cells_; first += n_columns) {
      std::ranges::partial_sort_copy(cells.subspan(first, n_columns), row);
      for (size_t i = 0; i < n_columns; ++i) cells[first + formula_.rising[i]] = row[i];
    }
  }

  std::span<double> member(size_t i) { return given[i]; }
  std::span<double> spare() { return member(members_.size() + 1); }

  // Dividing last keeps whole-number counts exact, as in `weighted_mean`.
  void average(const MeanComponent& part, std::span<double> mean) {
    std::ranges::fill(mean, 0.0);
    double total = 0;
    for (size_t i = 0, place = 0; i < members_.size(); ++i) {
      const double count = part.counts[members_[i]];
      if (count == 0) continue;
      const std::span<const double> cells =
          part.models ? calibrated(i, part.models->models()[place++], part.in_float64) : member(i);
      for (size_t cell = 0; cell < n_cells_; ++cell) mean[cell] += count * cells[cell];
      total += count;
    }
    for (double& value : mean) value /= total;
    require(all_within(mean, kFinite),
            "the weighted sum of the predictions overflows; rescale them");
    calibrate(part.output, mean);
  }

  /// Rounded as the calibrated models were when they were selected.
  std::span<const double> calibrated(size_t i, std::span<const calibration::Map> maps,
                                     bool in_float64) {
    if (calibration::needs_probabilities(maps) && !all_within(member(i), kProbabilities)) {
      for (double& value : member(i)) value = kProbabilities.snapped(value);
      given.require_within(i, for_log_odds(), "its calibrator");
    }
    const std::span<double> cells = spare();
    calibration::evaluate(maps, member(i).data(), n_rows_, formula_.n_columns, cells.data());
    if (in_float64) return cells;
    for (double& value : cells) {
      require(std::abs(value) <= FLT_MAX,
              "the calibrated values are too large for float32; rescale y");
      value = static_cast<float>(value);
    }
    return cells;
  }

  void calibrate(const std::optional<calibration::ModelMaps>& output, std::span<double> cells) {
    if (!output) return;
    const std::span<const calibration::Map> maps = output->models()[0];
    for (size_t i = 0; calibration::needs_probabilities(maps) && i < n_cells_; ++i) {
      cells[i] = kProbabilities.snapped(cells[i]);
      require(for_log_odds().holds(cells[i]), Fault::out_of_domain, part::kPredictions,
              ": the blend holds ", cells[i], " at ",
              part::Row{given.first_row() + i / formula_.n_columns}, ", but its calibrator needs ",
              kProbabilities.rule);
    }
    std::ranges::copy(cells, spare().begin());
    calibration::evaluate(maps, spare().data(), n_rows_, formula_.n_columns, cells.data());
  }

  const Formula& formula_;
  const std::vector<size_t>& members_;

  size_t n_rows_;
  size_t n_cells_;
};

}  // namespace

void Ensemble::predict_one(std::span<const double> row, std::span<double> out) const {
  const size_t n_columns = formula_.n_columns;
  require(row.size() == members_.size() * n_columns && out.size() == n_columns, "row must have ",
          n_columns, " values for each of the ", members_.size(),
          " members, and out as many as one");
  const Predictions view = Predictions::samples_first(row.data(), 1, members_.size(), n_columns);
  Block block(*this, view, 0, 1, fills_gaps ? OnInvalid::fill : OnInvalid::raise);
  std::ranges::copy(row, block.given.all().begin());
  block.predict(out);
}

void Ensemble::predict(const Predictions& predictions, std::span<double> out,
                       const Execution& execution, std::optional<OnInvalid> on_invalid,
                       bool keeps_unlike) const {
  const OnInvalid policy = on_invalid.value_or(fills_gaps ? OnInvalid::fill : OnInvalid::raise);
  require(policy != OnInvalid::drop, "predict cannot drop a member; fill its gaps instead");
  const size_t n_rows = predictions.n_rows();
  const size_t n_columns = formula_.n_columns;
  require(predictions.n_models() == formula_.n_models || predictions.n_models() == members_.size(),
          "predictions has ", predictions.n_models(), " models; give all ", formula_.n_models,
          ", or the ", members_.size(), " members");
  require(predictions.n_columns() == n_columns, "predictions has ", predictions.n_columns(),
          " columns a model, but the ensemble was fitted to ", n_columns);
  require(out.size() == n_rows * n_columns,
          "out must have one entry for each row and column of predictions");

  ThreadTeam team(execution);
  const size_t block = block_rows(n_columns, std::clamp<size_t>(256 / members_.size(), 1, 16) * 64);
  const auto predict_rows = [&](size_t begin, size_t end) {
    Block rows(*this, predictions, begin, end, policy);
    rows.given.read();
    rows.predict(out.subspan(begin * n_columns, (end - begin) * n_columns));
  };
  try {
    team.split(n_rows, block, static_cast<double>(members_.size() * n_columns), predict_rows);
  } catch (const std::invalid_argument&) {
    // Any thread may have been first to find a fault. This reports that of the earliest rows.
    for (size_t begin = 0; begin < n_rows; begin += block) {
      team.checkpoint();
      predict_rows(begin, std::min(begin + block, n_rows));
    }
    throw;
  }
  if (!keeps_unlike) check_members_agree(*this, predictions);
}

}  // namespace ensel
