// Columns that were made from y, found by their numbers and not by their names.
//
// A residual or a loss puts the rows in just the order that some simple function of y and another
// column does, which no honest model does. Trying every pair of columns would be quadratic. So each
// column, and each of its errors, is reduced to the ups and downs of a few rows; those are matched
// through a hash table, and only a match is tried on more rows.
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "audit/sample.hpp"
#include "numerics/dense.hpp"

namespace ensel::auditing {
namespace {

using Values = std::span<const double>;

constexpr size_t kConfirmingRows = 256;
constexpr size_t kConfirmingPairs = 768;
constexpr size_t kMostClasses = 10;  // A y of more values cannot be predicted without any error.
constexpr size_t kMostTries = 4;     // Failed matches of one column, which bounds the cost.
// Leaks come in people's tables. Wider libraries come from programs, and get the first two errors.
constexpr size_t kWidestTable = 50;
constexpr size_t kWidestMean = 16;  // Columns among which the residual of a mean is sought.

/// Squares, logarithms and the like keep the order of one of these.
enum Error {
  kSigned,
  kAbsolute,
  kRatio,
  kRelative,
  kSymmetric,
  kLogRatio,
  kAbsoluteLog,
  kIsRight,
  kErrors
};

void errors_of(int error, Values y, Values p, double* out) {
  const auto each = [&](auto function) {
    for (size_t i = 0; i < y.size(); ++i) out[i] = function(y[i], p[i]);
  };
  using std::abs;
  switch (error) {
    case kSigned:
      return each([](double a, double b) { return a - b; });
    case kAbsolute:
      return each([](double a, double b) { return abs(a - b); });
    case kRatio:
      return each([](double a, double b) { return b / a; });
    case kRelative:
      return each([](double a, double b) { return abs((a - b) / a); });
    case kSymmetric:
      return each([](double a, double b) { return abs(a - b) / (abs(a) + abs(b)); });
    case kLogRatio:
      return each([](double a, double b) { return (1 + b) / (1 + a); });
    case kAbsoluteLog:
      return each([](double a, double b) { return (1 + std::max(a, b)) / (1 + std::min(a, b)); });
    default:
      return each([](double a, double b) { return b >= a - 0.5 && b < a + 0.5 ? 1.0 : 0.0; });
  }
}

/// A bit for each value that the next one exceeds, and a bit for each that it falls short of. The
/// even steps fill the low half of a word, and the odd ones the high half.
using Steps = std::array<uint64_t, 2>;

[[gnu::always_inline]] inline Steps steps_of(Values values) {
  using Pair [[gnu::vector_size(16)]] = double;
  using Bits [[gnu::vector_size(16)]] = uint64_t;
  Bits ups = {};
  Bits downs = {};
  for (size_t i = 0; i + 2 < values.size(); i += 2) {
    const Pair before = {values[i], values[i + 1]};
    const Pair after = {values[i + 1], values[i + 2]};
    ups += ups - std::bit_cast<Bits>(after > before);  // True is -1.
    downs += downs - std::bit_cast<Bits>(after < before);
  }
  return {ups[0] | ups[1] << 32, downs[0] | downs[1] << 32};
}

int distance(uint64_t ups, const Steps& steps) {
  return std::min(std::popcount(ups ^ steps[0]), std::popcount(ups ^ steps[1]));
}

/// The columns whose ups or downs equal these at every even step, or at every odd one. Either will
/// do, since rounding may tie or turn a step.
class StepIndex {
 public:
  explicit StepIndex(std::span<const Steps> steps)
      : steps_(steps),
        first_(std::bit_ceil(8 * steps.size()), kNone),
        next_(4 * steps.size()),
        seen_(first_.size() * kBitsInSlot / 64) {
    for (uint32_t entry = 0; entry < next_.size(); ++entry) {
      const size_t hash = hash_of(bits_of(entry), entry % 2);
      seen_[hash / 64] |= uint64_t{1} << hash % 64;
      uint32_t& first = first_[hash / kBitsInSlot];
      next_[entry] = first;
      first = entry;
    }
  }

  template <class Visit>
  void for_each_match(uint64_t ups, const Visit& visit) const {
    constexpr size_t kLongestChain = 32;  // Twins, each of which is as good a match.
    for (size_t half = 0; half < 2; ++half) {
      const size_t hash = hash_of(ups, half);
      if ((seen_[hash / 64] >> hash % 64 & 1) == 0) continue;
      uint32_t entry = first_[hash / kBitsInSlot];
      for (size_t n = 0; entry != kNone && n < kLongestChain; entry = next_[entry], ++n) {
        if (((bits_of(entry) ^ ups) & mask(half)) == 0) visit(entry / 4);
      }
    }
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr size_t kBitsInSlot = 16;

  static uint64_t mask(size_t half) { return uint64_t{UINT32_MAX} << 32 * half; }
  uint64_t bits_of(size_t entry) const { return steps_[entry / 4][entry / 2 % 2]; }
  size_t hash_of(uint64_t bits, size_t half) const {
    return (bits & mask(half)) * 0x9e3779b97f4a7c15 >>
           (64 - std::countr_zero(first_.size() * kBitsInSlot));
  }

  std::span<const Steps> steps_;
  std::vector<uint32_t> first_;
  std::vector<uint32_t> next_;
  std::vector<uint64_t> seen_;  // A bit for each hash, so sparse that most look-ups end there.
};

size_t count_offsets(size_t n_rows) {
  return std::min((n_rows - 1) / 2, kConfirmingPairs / n_rows);
}

/// Of some pairs of rows that the column tells apart: how many there are, and how many of them
/// `other` does not put in the same order, or in the opposite one if those are fewer.
std::pair<size_t, size_t> discord(Values column, Values other) {
  size_t n_pairs = 0;
  std::array<size_t, 2> agree{};
  for (size_t offset = 1; offset <= count_offsets(column.size()); ++offset) {
    for (size_t i = 0; i < column.size(); ++i) {
      const size_t j = i + offset - (i + offset < column.size() ? 0 : column.size());
      const bool rises = column[j] > column[i];
      if (!(rises || column[j] < column[i]) || std::isunordered(other[i], other[j])) continue;
      ++n_pairs;
      if (other[i] != other[j]) ++agree[rises == (other[j] > other[i]) ? 1 : 0];
    }
  }
  return {n_pairs, n_pairs - std::max(agree[0], agree[1])};
}

/// Whether the column has the order of this error of the source, and clearly not that of the source
/// or y alone.
bool is_error(int error, Values column, Values source, Values y) {
  std::vector<double> errors(y.size());
  errors_of(error, y, source, errors.data());
  const auto [n_pairs, from_error] = discord(column, errors);
  const size_t n_offsets = count_offsets(y.size());
  const size_t n_all = n_offsets * y.size();
  // A few rows' worth of pairs. Honest votes that are mostly right match the errors of other votes
  // by chance, so a column of few values must differ from y in more.
  const bool is_coarse = 3 * n_pairs < 2 * n_all;
  const size_t margin = std::max(n_all / 12, 6 * n_offsets);
  const size_t from_y = is_coarse ? std::max(margin, 12 * n_offsets) : margin;
  const size_t from_source = is_coarse ? 5 * n_offsets : margin;
  return 50 * from_error <= n_pairs && discord(column, y).second >= 12 * from_error + from_y &&
         discord(column, source).second >= 12 * from_error + from_source;
}

/// As y less a positive prediction is. A prediction itself errs both ways.
bool is_one_sided(Values column, Values y) {
  return std::ranges::equal(column, y, [](double a, double b) { return !(a > b); }) ||
         std::ranges::equal(column, y, [](double a, double b) { return !(a < b); });
}

/// A model that solves a problem without noise differs from y in its last digits, in most rows.
bool is_copy(Values column, Values y) {
  const auto equals_after = [&](const auto& round) {
    size_t n_rows = 0;
    size_t n_equal = 0;
    for (size_t i = 0; i < y.size(); ++i) {
      if (std::isnan(column[i])) continue;
      const double rounded = round(y[i]);
      if (!(std::abs(column[i] - rounded) <= 2e-7 * std::abs(rounded))) return false;
      ++n_rows;
      n_equal +=
          column[i] == rounded || column[i] == static_cast<float>(std::clamp(rounded, -1e38, 1e38))
              ? 1
              : 0;
    }
    return n_rows >= kFewestRows && 10 * n_equal >= 9 * n_rows;
  };
  bool found = equals_after([](double value) { return value; });
  for (int64_t power = 1; power <= 10'000'000'000 && !found; power *= 10) {
    const auto unit = static_cast<double>(power);
    found = equals_after([&](double value) { return std::nearbyint(value * unit) / unit; });
  }
  return found;
}

/// Whether it has just the order of y, and is yet no prediction of y with a bias.
bool is_transform(Values column, Values y) {
  if (count_distinct(column) <= 2 * kMostClasses) return false;
  std::vector<std::pair<double, double>> pairs;
  const double r = correlation(column, y);
  for (size_t i = 0; i < y.size(); ++i) {
    if (!std::isnan(column[i])) pairs.emplace_back(y[i], r > 0 ? column[i] : -column[i]);
  }
  std::ranges::sort(pairs);
  const auto breaks_order = [](const auto& a, const auto& b) {
    return a.first == b.first ? a.second != b.second : a.second > b.second;
  };
  const double slope = std::abs(covariance(column, y) / covariance(y, y));
  return pairs.size() >= kFewestRows &&
         std::ranges::adjacent_find(pairs, breaks_order) == pairs.end() &&
         !(std::abs(r) > 0.999 && slope > 0.3 && slope < 3.3);
}

class LeakFinder {
 public:
  LeakFinder(const Predictions& predictions, const Targets& targets, const Table& glance)
      : predictions_(predictions),
        targets_(targets),
        glance_(glance),
        y_steps_(steps_of(glance.y)),
        found_(predictions.n_models()) {
    steps_.reserve(found_.size());
    for (size_t model = 0; model < found_.size(); ++model)
      steps_.push_back({glance.ups[model], glance.downs[model]});
  }

  std::vector<Leak> find() {
    if ((y_steps_[0] | y_steps_[1]) == 0) return {};
    find_copies();
    find_errors();
    if (leaks_.empty()) find_error_of_mean();
    std::ranges::sort(leaks_, {}, &Leak::model);
    return leaks_;
  }

 private:
  /// The column on more rows, whose targets are then in `y_`.
  std::vector<double> more_of(size_t model) {
    if (rows_.empty()) {
      rows_ = sample_rows(predictions_, targets_, kConfirmingRows);
      for (const size_t row : rows_) y_.push_back(target_of(targets_, row, predictions_.n_rows()));
    }
    return column_of(predictions_, model, glance_.column, rows_);
  }

  void add(Leak leak) {
    leaks_.push_back(leak);
    found_[leak.model] = true;
  }

  void find_copies() {
    const auto [up, down] = y_steps_;
    for (size_t model = 0; model < found_.size(); ++model) {
      const auto [own_up, own_down] = steps_[model];
      const bool follows =
          ((own_up & ~up) | (own_down & ~down)) == 0 || ((own_up & ~down) | (own_down & ~up)) == 0;
      if (!follows || 2 * std::popcount(own_up | own_down) < std::popcount(up | down)) continue;
      const std::vector<double> column = more_of(model);
      if (is_copy(column, y_)) {
        const bool has_values = targets_.labels.empty() && count_distinct(column) > kMostClasses;
        add({model, has_values ? Leak::Kind::copy : Leak::Kind::class_copy});
      } else if (targets_.labels.empty() && is_transform(column, y_)) {
        add({model, Leak::Kind::transform});
      }
    }
  }

  void find_errors() {
    const StepIndex index(steps_);
    const int n_errors = found_.size() <= kWidestTable ? kErrors : kAbsolute + 1;
    std::vector<uint8_t> n_tries(found_.size());
    std::array<double, kGlanceRows> errors{};
    for (size_t source = 0; source < found_.size(); ++source) {
      const std::vector<double> own =
          n_errors > kAbsolute + 1 ? glance_[source] : std::vector<double>();
      for (int error = 0; error < n_errors && !found_[source]; ++error) {
        uint64_t ups = error == kSigned ? glance_.error_ups[source] : glance_.size_ups[source];
        if (error > kAbsolute) {
          errors_of(error, glance_.y, own, errors.data());
          ups = steps_of(std::span(errors).first(own.size()))[0];
        }
        // Near to the order of y or of the source, an error would match every like model.
        const auto is_telling = [&] {
          return std::min({distance(ups, y_steps_), distance(ups, steps_[source]),
                           std::popcount(ups)}) >= 3;
        };
        index.for_each_match(ups, [&](size_t model) {
          if (model == source || found_[model] || found_[source] ||
              distance(ups, steps_[model]) > 3 || !is_telling())
            return;
          if (n_tries[model]++ < kMostTries) confirm(error, model, source);
          n_tries[model] = std::min<uint8_t>(n_tries[model], kMostTries);
        });
      }
    }
  }

  void confirm(int error, size_t model, size_t source) {
    const std::vector<double> column = more_of(model);
    const std::vector<double> other = more_of(source);
    if (!is_error(error, column, other, y_)) return;
    // Rows that repeat are no further evidence.
    std::vector<double> draws = other;
    for (size_t i = 0; i < draws.size(); ++i) draws[i] = draws[i] * std::numbers::phi + y_[i];
    if (count_distinct(draws) < 2 * kMostClasses) return;
    bool is_mutual = false;
    for (int back = 0; back < kErrors; ++back) is_mutual |= is_error(back, other, column, y_);
    if (!is_mutual) return add({model, Leak::Kind::error, source});
    // A model is also y less its residual. The residual is the one that is less like a prediction.
    const int sides = int{is_one_sided(column, y_)} - int{is_one_sided(other, y_)};
    const double lead =
        sides != 0 ? sides : likeness(source, other, model) - likeness(model, column, source);
    const bool is_clear = std::abs(lead) > 0.15;
    if (is_clear ? lead < 0 : model < source) std::swap(model, source);
    add({model, Leak::Kind::error, source, !is_clear});
  }

  /// Up to 1 for the level of y, and up to 1 for the order of some third column.
  double likeness(size_t model, Values column, size_t partner) const {
    // The sample holds two classes in equal shares, and here they count as in all the rows.
    const auto& labels = targets_.labels;
    const bool is_balanced = !labels.empty() && targets_.levels.empty();
    const double share = is_balanced ? static_cast<double>(std::ranges::count(labels, 1)) /
                                           static_cast<double>(labels.size())
                                     : 0;
    const double sampled = mean_of(y_);
    std::vector<double> errors;
    for (size_t i = 0; i < y_.size(); ++i) {
      const double weight = !is_balanced ? 1
                            : y_[i] == 1 ? share / sampled
                                         : (1 - share) / (1 - sampled);
      errors.push_back(weight * (column[i] - y_[i]));
    }
    const double bias = std::abs(mean_of(errors)) /
                        std::sqrt(is_balanced ? share * (1 - share) : covariance(y_, y_));
    double nearest = 0;
    for (const size_t third : sample_models(predictions_, 32)) {
      if (third == model || third == partner || found_[third]) continue;
      nearest = std::max(nearest, correlation(glance_[model], glance_[third]));
    }
    return 1 / (1 + 2 * bias) + nearest;
  }

  /// Finds r where y = r + a weighted mean of like columns, by least squares.
  void find_error_of_mean() {
    const size_t n = found_.size();
    if (n < 3 || n > kWidestMean) return;
    std::vector<fitting::Vector> centred;
    for (size_t model = 0; model <= n; ++model) {
      const std::vector<double> values = model < n ? glance_[model] : glance_.y;
      const double mean = mean_of(values);
      centred.emplace_back(values.begin(), values.end());
      for (double& value : centred.back()) value -= mean;
    }
    fitting::Matrix gram(n);
    fitting::Vector products(n);
    for (size_t i = 0; i < n; ++i) {
      products[i] = fitting::dot(centred[i], centred[n]);
      for (size_t j = 0; j <= i; ++j)
        gram(i, j) = gram(j, i) = fitting::dot(centred[i], centred[j]);
      if (!std::isfinite(gram(i, i))) return;
      gram(i, i) = gram(i, i) > 0 ? gram(i, i) * (1 + 1e-10) : 1;
    }
    const fitting::Vector weights = fitting::Cholesky(gram).solve(products);
    // Every row must fit: one wild row would hold nearly all of a sum of squares.
    fitting::Vector left = centred[n];
    for (size_t i = 0; i < n; ++i) left = fitting::plus(std::move(left), -weights[i], centred[i]);
    std::vector<double> sorted = glance_.y;
    std::ranges::sort(sorted);
    const double spread = sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
    if (!std::ranges::all_of(left, [&](double miss) { return std::abs(miss) < spread / 100; }))
      return;

    constexpr double kNear = 0.01;
    for (size_t model = 0; model < n; ++model) {
      fitting::Vector others = weights;
      others[model] = 0;
      const auto first = static_cast<size_t>(std::ranges::max_element(others) - others.begin());
      double total = 0;
      size_t n_like = 0;
      for (size_t j = 0; j < n; ++j) {
        total += others[j];
        n_like += others[j] > 5 * kNear && correlation(glance_[j], glance_[first]) > 0.3 ? 1 : 0;
      }
      if (std::abs(std::abs(weights[model]) - 1) < kNear && std::abs(total - 1) < kNear &&
          n_like >= 2 &&
          (correlation(glance_[model], glance_[first]) < 0.5 ||
           is_one_sided(glance_[model], glance_.y))) {
        return add({model, Leak::Kind::error});
      }
    }
  }

  const Predictions& predictions_;
  const Targets& targets_;
  const Table& glance_;
  Steps y_steps_;
  std::vector<Steps> steps_;
  std::vector<bool> found_;
  std::vector<Leak> leaks_;
  Rows rows_;
  std::vector<double> y_;
};

}  // namespace

std::vector<Leak> find_leaks(const Predictions& predictions, const Targets& targets,
                             const Table& glance) {
  const size_t n_columns = predictions.n_columns();
  const bool column_predicts_y = targets.labels.empty()
                                     ? targets.values.size() == predictions.n_rows() * n_columns
                                     : n_columns <= 2;
  if (!column_predicts_y || glance.y.size() < kFewestRows) return {};
  return LeakFinder(predictions, targets, glance).find();
}

}  // namespace ensel::auditing
