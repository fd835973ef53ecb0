// The mean of |mean label - mean prediction| over every window of consecutive sorted rows.
//
// While neither end of the window crosses into another group of tied rows, its total changes by a
// constant step. Such a stretch is summed in closed form, so large weights cost no extra time.
#include "metrics/options.hpp"
#include "metrics/ranking.hpp"
#include "require.hpp"

namespace ensel {
namespace {

/// The sum of |start + t step| for t = 1, ..., n.
double sum_sizes(double start, double step, double n) {
  if (n == 1) return std::abs(start + step);
  const auto partial = [&](double m) { return m * (start + step * (m + 1) / 2); };
  const double before_zero = step == 0 ? 0 : std::clamp(std::floor(-start / step), 0.0, n);
  return std::abs(partial(before_zero)) + std::abs(partial(n) - partial(before_zero));
}

class CalibrationError : public Scorer {
 public:
  CalibrationError(const Truth& truth, double window, Team& team)
      : truth_(truth), ranking_(truth, 0, team), window_(std::min(window, truth.total_weight)) {}

  double score(const Blended& blended, Team& team) const override {
    Buffer<Weighted> gaps(truth_.n_rows);  // Each group's mean label minus prediction, and size.
    Weighted* newest = gaps.data();
    Weighted* oldest = gaps.data();
    double room = window_;
    double total = 0;
    double sizes = 0;
    ranking_.for_each_group(blended, team, [&](const Group& group) {
      double entering = group.positives + group.negatives;
      const double gap = group.positives / entering - group.sum / blended.count;
      *newest++ = {gap, entering};
      if (room > 0) {
        const double n = std::min(room, entering);
        total += n * gap;
        room -= n;
        entering -= n;
        sizes = std::abs(total);
      }
      while (entering > 0) {
        const double n = std::min(entering, oldest->weight);
        const double step = gap - oldest->value;
        sizes += sum_sizes(total, step, n);
        total += n * step;
        entering -= n;
        if ((oldest->weight -= n) == 0) ++oldest;
      }
    });
    return sizes / window_ / (truth_.total_weight - window_ + 1);
  }

 private:
  const Truth& truth_;
  Ranking ranking_;
  double window_;
};

}  // namespace

std::unique_ptr<Scorer> make_calibration_error(const Truth& truth, const Metric& metric,
                                               Team& team) {
  require(truth.whole_weights && truth.total_weight <= 0x1p53,
          "calibration_error counts rows, so it needs whole numbers in sample_weight, "
          "with a total of at most 2^53");
  return std::make_unique<CalibrationError>(truth, static_cast<double>(window_of(metric)), team);
}

}  // namespace ensel
