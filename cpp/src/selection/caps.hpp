// The caps on an ensemble's members: how many, and what they cost together.
#pragma once

#include <set>

#include "ensel/selection.hpp"

namespace ensel {

class Caps {
 public:
  explicit Caps(const SelectOptions& options) : options_(options) {}

  /// A member always fits.
  bool fits(size_t model) const {
    const bool has_room = members_.size() < options_.max_models.value_or(SIZE_MAX) &&
                          (!options_.budget || spent_ + options_.costs[model] <= *options_.budget);
    return has_room || members_.contains(model);
  }

  /// Returns whether that leaves less room.
  bool admit(size_t model) {
    if (!(options_.max_models || options_.budget) || !members_.insert(model).second) return false;
    if (options_.budget) spent_ += options_.costs[model];
    return true;
  }

 private:
  const SelectOptions& options_;
  std::set<size_t> members_;
  double spent_ = 0;
};

}  // namespace ensel
