// The mean of -ln(max(probability of the true class, eps)).
#include "metrics/options.hpp"
#include "metrics/scorer.hpp"
#include "simd/score_kernels.hpp"

namespace ensel {
namespace {

class LogLoss : public Scorer {
 public:
  LogLoss(const Truth& truth, double eps, Team& team)
      : truth_(truth),
        eps_(eps),
        predicts_true_class_(tabulate<double>(truth.n_rows, 1, team, [&](size_t row, size_t) {
          return truth.n_columns > 1 ? 1 : truth.labels[row];
        })) {}

  double cell_ns() const override { return truth_.n_columns == 1 ? 2 : 1; }

  double score(const Blended& blended, Team& team) const override {
    const size_t n_columns = truth_.n_columns;
    const auto part = [&](size_t begin, size_t end) {
      Buffer<double> sums = blended.sums(begin, end);
      for (size_t i = 0; n_columns > 1 && i < end - begin; ++i) {
        sums[i] = sums[i * n_columns + static_cast<size_t>(truth_.labels[begin + i])];
      }
      const double* weights = truth_.is_weighted() ? &truth_.weights[begin] : nullptr;
      return simd::kernels<simd::ScoreKernels>().log_loss(
          {sums.data(), blended.count, &predicts_true_class_[begin], weights, end - begin}, eps_);
    };
    const double row_ns = cell_ns() * static_cast<double>(n_columns);
    return team.sum(truth_.n_rows, block_rows(n_columns), row_ns, part) / truth_.total_weight;
  }

 private:
  const Truth& truth_;
  double eps_;
  Buffer<double> predicts_true_class_;
};

}  // namespace

std::unique_ptr<Scorer> make_log_loss(const Truth& truth, const Metric& metric, Team& team) {
  return std::make_unique<LogLoss>(truth, eps_of(metric), team);
}

}  // namespace ensel
