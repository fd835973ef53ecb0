// The checked predictions, in the two forms that selection reads.
//
// Screens read floats, one contiguous run a model. A float32 models-first array is that already;
// anything else is copied once, and checked while each tile is in cache. Where the copy loses
// nothing it also serves the exact scores. Otherwise those come from the caller's array, and the
// copy holds each value's distance from an origin, so that float32 keeps the digits that matter.
//
// Squared error on a tall matrix needs no such copy. One pass checks it and gives its Gram matrix,
// and only the few models that are likely to be scored are copied.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "data/domain.hpp"
#include "metrics/registry.hpp"
#include "selection/gram_matrix.hpp"

namespace ensel {

class WorkingCopy {
 public:
  /// Keeps viewing the predictions' memory and the truth, whose weights it ignores.
  /// `plain_steps` promises that its only use is one selection of that many steps, with no guards
  /// or caps, under the truth's own weights.
  WorkingCopy(const Predictions& predictions, const CheckedTargets& truth, const Metric& metric,
              OnInvalid on_invalid, ThreadTeam& team, std::optional<size_t> plain_steps = {});

  /// Whether more models can be put in the form that the others have.
  bool can_take(const Predictions& more) const;
  /// Takes in the models of `all` that follow its own. If it throws, nothing has changed.
  void extend(const Predictions& all, const Metric& metric, OnInvalid on_invalid, ThreadTeam& team);

  size_t n_models() const { return exact_.n_models(); }
  const std::vector<size_t>& usable() const { return usable_; }
  const std::vector<size_t>& dropped() const { return dropped_; }

  /// The scored columns, value for value as the caller gave them, but that harmless faults are
  /// mended and log densities are scaled densities.
  const Predictions& exact() const { return exact_; }

  /// A model's cells, row by row, each the nearest float to its value minus its origin.
  /// That is infinite for a value beyond float32's range. Nothing past the last cell may be read.
  const float* floats(size_t model) const { return floats_[model]; }
  size_t n_columns() const { return n_columns_; }
  size_t n_cells() const { return truth_.n_rows * n_columns_; }

  /// Unless this is empty, there are no floats.
  const GramMatrix& gram() const { return gram_; }

  /// Whether the floats are the values themselves, every origin being 0.
  bool is_lossless() const { return lossless_; }
  double origin(size_t row, size_t column) const {
    if (lossless_ || origin_ == Origin::scores) return offset_;
    if (origin_ == Origin::residuals) return truth_.target(row, column);
    return truth_.is_two_sided() ? 1 - truth_.target(row, column) : 0;
  }

  /// Where the metric screens many outputs one by one, each has a library of its own, and only
  /// those have floats.
  bool has_parts() const { return !parts_.empty(); }
  const WorkingCopy& part(size_t column) const { return *parts_[column]; }

 private:
  /// A part, whose predictions are already checked.
  WorkingCopy(const Predictions& predictions, const CheckedTargets& truth, Origin origin,
              ThreadTeam& team);
  /// An annex: checked predictions, copied in the form that another library has.
  WorkingCopy(const WorkingCopy& like, const Predictions& predictions, ThreadTeam& team);

  void split_into_parts(ThreadTeam& team);
  void load(const Predictions& given, Checker& checker, ThreadTeam& team);
  /// Takes the Gram matrix in place of a copy. Returns false if the checker finds a suspect.
  bool load_gram(const Predictions& given, size_t n_steps, Checker& checker, ThreadTeam& team);
  /// Gives these models contiguous exact values of type T.
  template <class T>
  void copy_exact(std::span<const size_t> models, ThreadTeam& team);
  void copy(const Predictions& given, Checker& checker, ThreadTeam& team);
  /// The three ways to copy: a float32 matrix of one column a model, of several, or anything.
  void transpose(Checker& checker, ThreadTeam& team);
  void regroup(const Predictions& given, Checker& checker, ThreadTeam& team);
  void convert(const Predictions& given, Checker& checker, ThreadTeam& team);
  /// The first of a row's `n_given` columns that the copy keeps.
  size_t first_column(size_t row, size_t n_given) const;
  float* run_of(size_t model) { return storage_.data() + model * stride_; }

  const CheckedTargets& truth_;
  Predictions exact_;
  Origin origin_;
  bool lossless_;
  double offset_ = 0;
  size_t n_columns_;
  size_t stride_ = 0;
  Buffer<float> storage_;
  std::vector<const float*> floats_;
  GramMatrix gram_;
  Buffer<std::byte> exact_storage_;
  std::vector<size_t> usable_;
  std::vector<size_t> dropped_;
  std::vector<Buffer<std::byte>> mended_;
  Buffer<double> densities_;
  std::deque<CheckedTargets> part_truths_;
  std::vector<std::unique_ptr<WorkingCopy>> parts_;
  std::vector<std::unique_ptr<WorkingCopy>>
      annexes_;  // They own the later models' memory, or the parts'.
};

}  // namespace ensel
