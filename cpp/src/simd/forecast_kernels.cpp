#include "simd/forecast_kernels.hpp"

#include "simd/exponential.hpp"
#include "simd/logarithm.hpp"

namespace ensel::simd {
namespace {
namespace forecast {

constexpr double kAbsent = __builtin_inf();  // Sorts after every answer.

Doubles clamp(Doubles x, Doubles low, Doubles high) { return min(max(x, low), high); }
Doubles clamp(Doubles x, double low, double high) {
  return clamp(x, broadcast(low), broadcast(high));
}

template <class Body>
[[gnu::always_inline]] inline void for_lanes(size_t n, Body body) {
  for (size_t i = 0; i < n; i += kDoubles) body(Whole{i});
}

bool count_answers(const double* values, size_t count, double low, double high, double* counts) {
  size_t n_outside = 0;
  for (size_t i = 0; i < count; ++i) {
    counts[i] += __builtin_isnan(values[i]) ? 0 : 1;
    n_outside += static_cast<size_t>((values[i] < low) | (values[i] > high));
  }
  return n_outside == 0;
}

/// Batcher's merge exchange, which works for any count.
void sort(Lanes* values, size_t count, size_t n) {
  size_t top = 1;
  while (2 * top < count) top *= 2;
  for (size_t p = top; p > 0; p /= 2) {
    for (size_t q = top, side = 0, gap = p;; gap = q - p, q /= 2, side = p) {
      for (size_t i = 0; i + gap < count; ++i) {
        if ((i & p) != side) continue;
        for_lanes(n, [low = values[i].at, high = values[i + gap].at](Whole at) {
          const Doubles a = at(low), b = at(high);
          at.put(low, min(a, b));
          at.put(high, max(a, b));
        });
      }
      if (q == p) break;
    }
  }
}

/// The mean of sorted values, without `cut` of them at each end. `cut` may be a fraction.
Doubles inner_mean(const Lanes* sorted, size_t n_models, Whole at, Doubles count, Doubles cut) {
  Doubles sum = {}, rank = {};
  for (size_t m = 0; m < n_models; ++m, rank += 1) {
    const Doubles share = min(rank + 1, count - cut) - max(rank, cut);
    sum += share > 0 ? share * at(sorted[m].at) : Doubles{};
  }
  return sum / (count - 2 * cut);
}

void middle(const Lanes* models, size_t n_models, size_t n, double trim, Lanes* scratch,
            Middle& out) {
  Lanes counts;
  for_lanes(n, [&](Whole at) {
    Doubles count = {};
    for (size_t m = 0; m < n_models; ++m) {
      const Doubles value = at(models[m].at);
      count += value == value ? broadcast(1.0) : Doubles{};
      at.put(scratch[m].at, value == value ? value : broadcast(kAbsent));
    }
    at.put(counts.at, count);
  });
  sort(scratch, n_models, n);
  for_lanes(n, [&](Whole at) {
    const Doubles count = at(counts.at), half = (count - 1) / 2;
    const Doubles median = inner_mean(scratch, n_models, at, count, half);
    at.put(out.median.at, median);
    const Doubles cut = min(max(trim * count, broadcast(1.0)), half);
    at.put(out.trimmed_mean.at, inner_mean(scratch, n_models, at, count, cut));
    for (size_t m = 0; m < n_models; ++m) {
      const Doubles distance = at(scratch[m].at) - median;
      at.put(scratch[m].at, max(distance, -distance));
    }
  });
  sort(scratch, n_models, n);
  for_lanes(n, [&](Whole at) {
    const Doubles count = at(counts.at);
    at.put(out.deviation.at, inner_mean(scratch, n_models, at, count, (count - 1) / 2));
  });
}

template <class Weight>
void weigh(const Lanes* models, size_t n_models, size_t n, const Lanes& center, const Lanes& reach,
           Lanes& out, Weight weight_of) {
  for_lanes(n, [&](Whole at) {
    const Doubles origin = at(center.at), limit = at(reach.at);
    Doubles sum = {}, total = {};
    for (size_t m = 0; m < n_models; ++m) {
      const Doubles value = at(models[m].at);
      const Doubles weight = value == value ? weight_of(m, at) : Doubles{};
      sum += weight * clamp(value - origin, -limit, limit);  // `max` turns a NaN into the limit.
      total += weight;
    }
    at.put(out.at, origin + sum / total);
  });
}

void held_mean(const Lanes* models, const double* weights, size_t n_models, size_t n,
               const Lanes& center, const Lanes& reach, Lanes& out) {
  weigh(models, n_models, n, center, reach, out,
        [=](size_t m, Whole) { return broadcast(weights[m]); });
}

void held_mean_by_row(const Lanes* models, const Lanes* ratios, unsigned power, size_t n_models,
                      size_t n, const Lanes& center, const Lanes& reach, Lanes& out) {
  weigh(models, n_models, n, center, reach, out, [=](size_t m, Whole at) {
    const Doubles inverse = 1 / at(ratios[m].at);
    Doubles weight = inverse;
    for (unsigned i = 1; i < power; ++i) weight *= inverse;
    return weight;
  });
}

void deviation(const Lanes& values, const Lanes& center, const Lanes& factor, double limit,
               size_t n, Lanes& out) {
  for_lanes(n, [&](Whole at) {
    const Doubles distance = (at(values.at) - at(center.at)) * at(factor.at);
    at.put(out.at, distance == distance ? clamp(distance, -limit, limit) : Doubles{});
  });
}

void weighted_sum(const Lanes* terms, const double* weights, size_t n_terms, size_t n, Lanes& out) {
  // Several sums at once, so that an addition need not wait for the one before.
  const auto add_up = [&]<size_t kWays>(size_t first, Doubles(&&sums)[kWays]) {
    for (size_t t = 0; t < n_terms; ++t) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kWays; ++v)
        sums[v] += weights[t] * load(&terms[t].at[first + v * kDoubles]);
    }
    for (size_t v = 0; v < kWays; ++v) store(&out.at[first + v * kDoubles], sums[v]);
  };
  size_t i = 0;
  for (; i + 4 * kDoubles <= n; i += 4 * kDoubles) add_up.operator()<4>(i, {});
  for (; i < n; i += kDoubles) add_up.operator()<1>(i, {});
}

void own_ratios(const double* const* excess, const Lanes& shares, const double* priors,
                double least, size_t n_models, size_t n, Lanes* out) {
  for (size_t i = 0; i < n; i += kDoubles) {
    const Doubles share = load(&shares.at[i]);
    for (size_t m = 0; m < n_models; ++m) {
      Doubles own = {};
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kDoubles; ++lane) own[lane] = excess[i + lane][m];
      store(&out[m].at[i], max(1 + share * (own + priors[m]), broadcast(least)));
    }
  }
}

/// Adds up kLaneStep running sums, in the same order at every level.
[[gnu::always_inline]] inline double total_of(const Doubles* sums) {
  Vector<double, 16> pairs[kLaneStep / 2];
  __builtin_memcpy(pairs, sums, sizeof pairs);
  const auto pair = (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]);
  return pair[0] + pair[1];
}

template <class Term>
[[gnu::always_inline]] inline double lane_sum(size_t n, Term term) {
  Doubles sums[kLaneStep / kDoubles] = {};
  for (size_t i = 0; i < n; i += kLaneStep) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kLaneStep / kDoubles; ++v) sums[v] += term(Whole{i + v * kDoubles});
  }
  return total_of(sums);
}

double dot(const Lanes& a, const Lanes& b, size_t n) {
  return lane_sum(n, [&](Whole at) { return at(a.at) * at(b.at); });
}

/// Adds the dot products of `a` and each of `kWays` terms, which it reads together.
template <size_t kWays>
void add_dots(const Lanes& a, const Lanes* terms, size_t n, double* out) {
  constexpr size_t kParts = kLaneStep / kDoubles;
  Doubles sums[kWays][kParts] = {};
  for (size_t i = 0; i < n; i += kLaneStep) {
#pragma GCC unroll 16
    for (size_t cell = 0; cell < kWays * kParts; ++cell) {
      const Whole at = {i + cell % kParts * kDoubles};
      sums[cell / kParts][cell % kParts] += at(a.at) * at(terms[cell / kParts].at);
    }
  }
#pragma GCC unroll 4
  for (size_t way = 0; way < kWays; ++way) out[way] += total_of(sums[way]);
}

void add_products(const Lanes* terms, size_t n_terms, const Lanes& weights, size_t n,
                  double* triangle) {
  constexpr size_t kWays = kDoubles > 2 ? 4 : 2;  // As many as the registers hold.
  for (size_t i = 0; i < n_terms; triangle += ++i) {
    Lanes weighted;
    for_lanes(n, [&](Whole at) { at.put(weighted.at, at(weights.at) * at(terms[i].at)); });
    size_t j = 0;
    for (; j + kWays <= i + 1; j += kWays) add_dots<kWays>(weighted, terms + j, n, triangle + j);
    for (; j <= i; ++j) add_dots<1>(weighted, terms + j, n, triangle + j);
  }
}

/// Half the unit deviance, where a `y` of 0 counts as the least positive number.
Doubles tweedie(Doubles y, Doubles p, double power) {
  const Doubles log_y = log(max(y, broadcast(1e-300))), log_p = log(p);
  if (power == 1) return y * (log_y - log_p) - y + p;
  if (power == 2) return log_p - log_y + y / p - 1;
  const auto raised = [](Doubles logarithm, double to) {
    return exp(clamp(logarithm * to, -700, 700));
  };
  return raised(log_y, 2 - power) / ((1 - power) * (2 - power)) -
         y * raised(log_p, 1 - power) / (1 - power) + raised(log_p, 2 - power) / (2 - power);
}

void add_loss(CellLoss loss, const Lanes& y, const Lanes& forecast, const Lanes& stand_in, size_t n,
              Lanes& sum) {
  const auto add = [&](auto of) {
    for_lanes(n, [&](Whole at) {
      const Doubles given = at(forecast.at);
      at.put(sum.at, at(sum.at) + of(at(y.at), given == given ? given : at(stand_in.at)));
    });
  };
  const double a = loss.parameter;
  switch (loss.kind) {
    case CellLoss::Kind::squared:
      return add([](Doubles t, Doubles p) { return (t - p) * (t - p); });
    case CellLoss::Kind::pinball:
      return add([=](Doubles t, Doubles p) { return 2 * max(a * (t - p), (a - 1) * (t - p)); });
    case CellLoss::Kind::two_classes:
      return add([=](Doubles t, Doubles p) { return -log(clamp(t > 0 ? p : 1 - p, a, 1)); });
    case CellLoss::Kind::one_class:
      return add([=](Doubles t, Doubles p) { return -t * log(clamp(p, a, 1)); });
    case CellLoss::Kind::tweedie:
      return add([=](Doubles t, Doubles p) { return max(2 * tweedie(t, p, a), Doubles{}); });
  }
}

void compare(const Par& par, const Lanes& answer, double usual_excess, size_t n, Lanes& loss,
             double& excess_sum, double& par_sum) {
  excess_sum += lane_sum(n, [&](Whole at) {
    const Doubles given = at(answer.at), base = at(par.loss.at);
    const Doubles excess = min(at(loss.at) - base, at(par.cap.at)) * at(par.factor.at);
    at.put(loss.at, given == given ? excess : usual_excess * base * at(par.factor.at));
    return given == given ? excess * at(par.weight.at) : Doubles{};
  });
  par_sum += lane_sum(n, [&](Whole at) {
    const Doubles given = at(answer.at);
    return given == given ? at(par.loss.at) * at(par.factor.at) * at(par.weight.at) : Doubles{};
  });
}

void link(const Lanes& probabilities, bool as_odds, double least, size_t n, Lanes& out) {
  for_lanes(n, [&](Whole at) {
    const Doubles given = at(probabilities.at), p = clamp(given, least, 1 - least);
    at.put(out.at, given == given ? log(as_odds ? p / (1 - p) : p) : given);
  });
}

void unlink(const Lanes& scores, bool as_odds, size_t n, Lanes& out) {
  for_lanes(n, [&](Whole at) {
    const Doubles odds = exp(clamp(at(scores.at), -100, 100));
    at.put(out.at, as_odds ? odds / (1 + odds) : odds);
  });
}

}  // namespace forecast
}  // namespace

template <>
const ForecastKernels& compiled<ForecastKernels, Level::ENSEL_LEVEL>() {
  static constexpr ForecastKernels table = {forecast::count_answers, forecast::middle,
                                            forecast::held_mean,     forecast::held_mean_by_row,
                                            forecast::deviation,     forecast::weighted_sum,
                                            forecast::own_ratios,    forecast::add_products,
                                            forecast::dot,           forecast::add_loss,
                                            forecast::compare,       forecast::link,
                                            forecast::unlink};
  return table;
}

}  // namespace ensel::simd
