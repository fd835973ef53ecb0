// The output calibrators of the recipes, which change a blend only as far as the rows justify.
// Each takes a problem of labels and a blend of its models.
#pragma once

#include "recipes/run.hpp"

namespace ensel {

/// Platt's sigmoid, or a temperature, shrunk toward the identity; nothing if it would be that.
std::optional<calibration::ModelMaps> shrunk_calibrator(std::span<const double> blend,
                                                        const Problem& problem, Run& run);

/// Shifts calibrated log-odds, so that the metric's own threshold becomes the best cut.
calibration::ModelMaps cut_mover(std::span<const double> blend, const Problem& problem, Run& run);

/// The regression that selects for a blend once it is stretched.
class Stretched {
 public:
  /// Nothing, unless the blend is so under-confident that it needs stretching.
  static std::optional<Stretched> of(std::span<const double> blend, const Problem& problem,
                                     const Execution& execution);

  Problem problem() const {
    return {*predictions_, {.values = targets_, .weights = weights_}, Metric("mse")};
  }

 private:
  std::optional<Predictions> predictions_;
  Buffer<float> cells_;
  std::vector<double> targets_;
  std::vector<double> weights_;
};

}  // namespace ensel
