#include "ensel/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ensemble/model_scale.hpp"
#include "ensemble/stand_ins.hpp"
#include "ensemble/weighing.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

constexpr double kLargestCount = 1e100;

void check_maps(const std::optional<calibration::ModelMaps>& maps, size_t n_models,
                const Formula& formula, const std::string& place) {
  if (!maps) return;
  require(formula.columns == Columns::plain &&
              formula.n_classes <= std::max<size_t>(formula.n_columns, 2),
          place, " cannot calibrate ordered classes, many labels or densities");
  const size_t n_classes = maps->n_classes();
  if (formula.n_classes == 0) {
    require(formula.n_columns == 1, place, " cannot calibrate several columns of values");
    require(n_classes == 0 || n_classes == 2, place, ".n_classes must be 0 or 2; got ", n_classes);
  } else {
    require(n_classes == formula.n_classes, place, ".n_classes must be ", formula.n_classes,
            "; got ", n_classes);
  }
  require(maps->models().size() == n_models &&
              std::ranges::none_of(maps->models(), [](auto& own) { return own.empty(); }),
          place, ".maps must be ", n_models, " lists, none empty");
}

void check_part(const MeanComponent& part, const Formula& formula, const std::string& place) {
  require(part.counts.size() == formula.n_models, place, ".counts must be ", formula.n_models,
          " numbers, one a model");
  const auto is_member = [](double count) {
    return count >= 1 / kLargestCount && count <= kLargestCount;
  };
  const auto n_members = static_cast<size_t>(std::ranges::count_if(part.counts, is_member));
  const auto n_others = static_cast<size_t>(std::ranges::count(part.counts, 0.0));
  require(n_members > 0 && n_members + n_others == formula.n_models, place,
          ".counts must be each 0 or from 1e-100 to 1e+100, and not all 0");
  check_maps(part.models, n_members, formula, place + ".models");
  check_maps(part.output, 1, formula, place + ".output");
}

}  // namespace

void Ensemble::set_formula(Formula formula) {
  const bool is_ordered = formula.n_columns == 1 && formula.n_classes > 2;
  require(formula.columns == Columns::plain || formula.n_classes == 0,
          "only plain columns have classes");
  require(formula.n_columns > 0 && (formula.n_classes == 0 || is_ordered ||
                                    formula.n_classes == std::max<size_t>(formula.n_columns, 2)),
          "the columns must be at least 1, and match any classes");
  require(formula.linear || (formula.correction && !formula.correction->shares.empty()) ||
              !formula.parts.empty(),
          "parts must be a list of at least one part");
  for (size_t i = 0; i < formula.parts.size(); ++i) {
    check_part(formula.parts[i], formula, join("parts[", i, "]"));
  }
  check_maps(formula.output, 1, formula, "output");
  if (formula.linear) check_linear(formula);
  std::vector<bool> is_read(formula.n_models);
  if (const auto& correction = formula.correction) {
    check_correction(formula);
    check_maps(correction->maps, correction->models.size(), formula, "correction.maps");
    for (const size_t model : correction->models) is_read[model] = true;
  }
  std::vector<size_t> columns = formula.rising;
  std::ranges::sort(columns);
  require(columns.empty() ||
              (columns.size() == formula.n_columns && columns.back() + 1 == columns.size() &&
               std::ranges::adjacent_find(columns) == columns.end()),
          "rising must list each column once");
  const auto is_offset = [](double offset) { return std::abs(offset) <= 1e200; };
  require(formula.offsets.empty() ||
              (formula.offsets.size() == formula.n_columns && formula.n_classes == 0 &&
               std::ranges::all_of(formula.offsets, is_offset)),
          "offsets must be one number within 1e200 of zero for each column of values");

  std::vector<size_t> members;
  for (size_t model = 0; model < formula.n_models; ++model) {
    const auto reads = [&](const MeanComponent& part) { return part.counts[model] > 0; };
    if (is_read[model] || std::ranges::any_of(formula.parts, reads) ||
        (formula.linear && formula.linear->weights[model] != 0)) {
      members.push_back(model);
    }
  }
  check_scales(formula);
  if (formula.stand_ins) check_stand_ins(formula, members.size());
  formula_ = std::move(formula);
  members_ = std::move(members);
}

std::vector<double> Ensemble::weights() const {
  if (formula_.linear) return formula_.linear->weights;
  std::vector<double> weights(formula_.n_models);
  if (const auto& correction = formula_.correction) {
    for (size_t i = 0; i < correction->models.size(); ++i) {
      weights[correction->models[i]] = correction->slopes[i];
    }
    return weights;
  }
  for (const MeanComponent& part : formula_.parts) {
    const double total = std::accumulate(part.counts.begin(), part.counts.end(), 0.0);
    for (const size_t model : members_) weights[model] += part.counts[model] / total;
  }
  for (double& weight : weights) weight /= static_cast<double>(formula_.parts.size());
  return weights;
}

std::vector<double> Ensemble::intercepts() const {
  if (formula_.linear) return formula_.linear->intercepts;
  if (formula_.correction) return formula_.correction->intercepts;
  return std::vector<double>(fitted_columns(formula_).n_columns);
}

std::vector<std::string> Ensemble::readings() const {
  constexpr std::array kWords = {"as given", "values", "probabilities",
                                 "logits",   "scores", "votes"};
  std::vector<std::string> readings;
  readings.reserve(formula_.n_models);
  for (const ModelScale& scale : formula_.scales) {
    readings.push_back(
        join(scale.slope < 0 ? "reversed " : "", kWords.at(static_cast<size_t>(scale.reading))));
  }
  readings.resize(formula_.n_models, kWords[0]);
  return readings;
}

Space Ensemble::space() const {
  if (formula_.linear) return formula_.linear->space;
  return formula_.correction ? formula_.correction->space : Space::value;
}

}  // namespace ensel
