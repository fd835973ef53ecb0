// The functions of ensel/calibration.hpp on a given team, for callers that fit many models.
#pragma once

#include "ensel/calibration.hpp"
#include "team.hpp"

namespace ensel::calibration {

Curve fit_isotonic(std::span<const double> scores, std::span<const double> y,
                   std::span<const double> weights, const IsotonicOptions& options, Team& team);

Sigmoid fit_platt(std::span<const double> scores, std::span<const int32_t> labels,
                  std::span<const double> weights, bool logit, Team& team);

void predict(const Curve& curve, std::span<const double> scores, std::span<double> out, Team& team);

void predict(const Sigmoid& sigmoid, std::span<const double> scores, std::span<double> out,
             Team& team);

}  // namespace ensel::calibration
