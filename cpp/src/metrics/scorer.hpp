// A metric bound to its targets: the exact, float64 definition that decides every pick.
#pragma once

#include <memory>
#include <optional>

#include "metrics/truth.hpp"
#include "reading.hpp"

namespace ensel {

/// The predictions to score: (base + one model) / count. Either term may be absent.
/// They are read a block at a time, so that scoring a candidate allocates no copy of it.
struct Blended {
  const Predictions& source;
  std::optional<size_t> model;
  const double* base = nullptr;
  double count = 1;

  /// The sums of the rows from `begin` to `end`, before division by `count`.
  Buffer<double> sums(size_t begin, size_t end) const {
    const size_t n_columns = source.n_columns();
    Buffer<double> block((end - begin) * n_columns);
    const double* from = base != nullptr ? base + begin * n_columns : nullptr;
    if (model) {
      read_rows(source, *model, begin, end, block.data(), from);
    } else {
      std::copy_n(from, block.size(), block.data());
    }
    return block;
  }
};

class Scorer {
 public:
  virtual ~Scorer() = default;
  /// May be called from several threads at once.
  virtual double score(const Blended& blended, Team& team) const = 0;
  /// Roughly what a score costs, for deciding when threads pay. The default is that of a sort.
  virtual double cell_ns() const { return 10; }
  /// The cut between the two classes, for a metric that has one.
  virtual std::optional<double> threshold(const Blended&, Team&) const { return {}; }
};

/// The truth and the metric must outlive the scorer.
using MakeScorer = std::unique_ptr<Scorer>(const Truth& truth, const Metric& metric, Team& team);

MakeScorer make_mse, make_rmse, make_r2;  // squared_error.cpp
MakeScorer make_rmsle;                    // rmsle.cpp
MakeScorer make_mae, make_pinball;        // pinball.cpp
MakeScorer make_log_loss;                 // log_loss.cpp
MakeScorer make_confusion_metric;         // confusion.cpp
MakeScorer make_roc_auc;                  // roc_auc.cpp
MakeScorer make_average_precision;        // average_precision.cpp
MakeScorer make_top_rows_metric;          // top_rows.cpp
MakeScorer make_calibration_error;        // calibration_error.cpp
MakeScorer make_sar;                      // sar.cpp
MakeScorer make_custom;                   // custom.cpp

}  // namespace ensel
