#include "ensemble/member_block.hpp"

#include <cmath>

#include "calibration/rows.hpp"
#include "data/gaps.hpp"
#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "ensemble/model_scale.hpp"
#include "ensemble/stand_ins.hpp"
#include "problem/row_sample.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

constexpr size_t kCellsToCheck = 64;  // A median of as many is far surer than the check needs.

void put_on_scale(const Formula& formula, size_t model, std::span<double> cells) {
  if (!formula.scales.empty())
    apply_scale(formula.scales[model], fitted_columns(formula), formula.n_columns, cells);
}

/// Whether a model that was taken for logits now gives what logits never are. Where every member
/// does, none is unlike the others.
bool were_logits(const Formula& formula, size_t model, std::span<const double> cells) {
  constexpr double kRoundedSum = 0.01;
  if (formula.scales.empty() || formula.scales[model].reading != Reading::logits ||
      !all_within(cells, kProbabilities))
    return false;
  if (!fitted_columns(formula).is_softmax) {  // Logits that barely vary may lie there by chance.
    const auto [low, high] = std::ranges::minmax(cells);
    return high - low > 0.5;
  }
  return std::abs(row_sum(cells) * static_cast<double>(formula.n_columns) /
                      static_cast<double>(cells.size()) -
                  1) < kRoundedSum;
}

}  // namespace

bool all_within(std::span<const double> cells, const Domain& domain) {
  const auto extent = calibration::kernels().extent(cells.data(), cells.size());
  return domain.holds(extent.low) && domain.holds(extent.high);
}

MemberBlock::MemberBlock(const Ensemble& ensemble, const Predictions& predictions, size_t begin,
                         size_t end, OnInvalid on_invalid, size_t n_spare)
    : formula_(ensemble.formula()),
      members_(ensemble.members()),
      predictions_(predictions),
      on_invalid_(on_invalid),
      begin_(begin),
      end_(end),
      n_cells_((end - begin) * formula_.n_columns),
      memory_((members_.size() + n_spare) * n_cells_) {}

size_t MemberBlock::given_index(size_t place) const {
  return predictions_.n_models() == formula_.n_models ? members_[place] : place;
}

void MemberBlock::read() {
  const bool has_all = predictions_.n_models() == formula_.n_models;
  const RowBlock rows(predictions_, begin_, end_,
                      std::span(members_).first(has_all ? members_.size() : 0));
  for (size_t i = 0; i < members_.size(); ++i) rows.read(given_index(i), (*this)[i].data());
}

const Domain& MemberBlock::domain_of(size_t model) const {
  const Reading reading =
      formula_.scales.empty() ? Reading::as_given : formula_.scales[model].reading;
  const bool is_bounded = reading == Reading::as_given || reading == Reading::probabilities ||
                          reading == Reading::votes;
  return formula_.of_probabilities && is_bounded ? kNearProbabilities : kFinite;
}

void MemberBlock::admit() {
  const Domain& domain = formula_.of_probabilities ? kProbabilities : kFinite;
  const bool is_clean = all_within(all(), domain);
  for (size_t i = 0; i < members_.size() && (!is_clean || !formula_.scales.empty()); ++i) {
    if (!is_clean) require_within(i, domain_of(members_[i]), "the ensemble");
    put_on_scale(formula_, members_[i], (*this)[i]);
  }
  if (!is_clean && !all_within(all(), domain)) {
    for (double& value : all()) value = domain.snapped(value);
    if (on_invalid_ == OnInvalid::fill) fill();
  }
  if (formula_.of_probabilities && formula_.columns != Columns::many_labels)
    normalize_rows(all(), formula_.n_columns);
}

void MemberBlock::require_within(size_t place, const Domain& domain, const char* user) {
  const auto is_allowed = [&](double value) {
    return domain.holds(value) || (on_invalid_ == OnInvalid::fill && std::isnan(value));
  };
  if (all_within((*this)[place], domain) || std::ranges::all_of((*this)[place], is_allowed)) return;
  // A value that was filled in strays because another member's does.
  Checker checker(predictions_, domain);
  for (size_t other = 0; other < members_.size(); ++other) {
    if (other == place || (on_invalid_ == OnInvalid::fill && formula_.scales.empty()))
      checker.suspect(given_index(other));
  }
  ThreadTeam team(Execution{});
  checker.verdict(user, on_invalid_, team);
}

void MemberBlock::fill() {
  if (formula_.stand_ins) stand_in_for_gaps(formula_, members_.size(), all());
  for (const size_t cell : fill_cells(all(), members_.size())) fill_from_others(cell);
}

// Nothing is known of how the other models go with the members, so their median stands for all.
void MemberBlock::fill_from_others(size_t cell) {
  const size_t row = begin_ + cell / formula_.n_columns;
  std::vector<double> answers = {NAN};
  std::vector<double> own(formula_.n_columns);
  for (size_t model = 0; predictions_.n_models() == formula_.n_models && model < formula_.n_models;
       ++model) {
    read_rows(predictions_, model, row, row + 1, own.data());
    if (!domain_of(model).holds(own[cell % own.size()])) continue;
    put_on_scale(formula_, model, own);
    answers.push_back(own[cell % own.size()]);
  }
  require(fill_cells(answers, answers.size()).empty(), Fault::not_finite, part::kPredictions,
          ": every model holds NaN at ", part::Row{row},
          ", so there is nothing to fill it from; leave that row out");
  for (size_t i = 0; i < members_.size(); ++i) (*this)[i][cell] = answers[0];
}

void check_members_agree(const Ensemble& ensemble, const Predictions& predictions) {
  const Formula& formula = ensemble.formula();
  if (!formula.stand_ins || predictions.n_rows() < kFewestRowsToCheck) return;
  const std::vector<size_t>& members = ensemble.members();
  const Rows rows =
      counted_rows({}, predictions.n_rows(),
                   std::max(kCellsToCheck / formula.n_columns, 3 * kFewestRowsToCheck / 2));
  const size_t n_cells = rows.size() * formula.n_columns;
  const auto given_index = [&](size_t i) {
    return predictions.n_models() == formula.n_models ? members[i] : i;
  };
  Buffer<double> cells(members.size() * n_cells);
  for (size_t i = 0; i < members.size(); ++i) {
    gather_rows(predictions, given_index(i), rows, &cells[i * n_cells], nullptr);
    const std::span<double> own(&cells[i * n_cells], n_cells);
    require(!were_logits(formula, members[i], own), Fault::unlike_member, part::kPredictions, ": ",
            part::Model{predictions.name(given_index(i))},
            " gave logits in fitting, and now gives probabilities; give its logits. If it is "
            "right, pass ",
            part::Remedy{"on_unlike", "keep"});
    put_on_scale(formula, members[i], own);
  }
  const std::optional<size_t> unlike = find_unlike_member(formula, members.size(), cells);
  if (!unlike) return;
  refuse(Fault::unlike_member, part::kPredictions, ": ",
         part::Model{predictions.name(given_index(*unlike))},
         " is grossly unlike what it was in fitting, while the other members agree; check its "
         "units and the "
         "order of its rows. To do without it, leave it out or make it NaN, with ",
         part::Remedy{"on_invalid", "fill"}, ". If it is right, pass ",
         part::Remedy{"on_unlike", "keep"});
}

}  // namespace ensel
