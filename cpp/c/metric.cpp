#include <nlohmann/json.hpp>

#include "handles.hpp"

namespace ensel::c {
namespace {

OptionValue read_option(const std::string& name, const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer() && value.get<double>() < 0x1p63) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  const auto is_number = [](const nlohmann::json& item) { return item.is_number(); };
  require(value.is_array() && std::all_of(value.begin(), value.end(), is_number), "the option ",
          name, " must be a number, text or a list of numbers");
  return value.get<std::vector<double>>();
}

NamedOptions read_options(const char* text) {
  if (text == nullptr) return {};
  const auto object = nlohmann::json::parse(text, nullptr, false);
  require(object.is_object(), R"(options must be NULL or a JSON object, such as {"k": 5})");
  NamedOptions options;
  for (const auto& item : object.items()) {
    options.emplace(item.key(), read_option(item.key(), item.value()));
  }
  return options;
}

}  // namespace
}  // namespace ensel::c

using namespace ensel::c;

ensel_status ensel_metric_create(const char* name, const char* options, ensel_metric** out) {
  return create(out, [&] {
    return ensel::Metric::from_options(&given(name, "name"), read_options(options));
  });
}

ensel_status ensel_metric_from_function(ensel_metric_function function, void* context,
                                        int greater_is_better, int is_thread_safe,
                                        ensel_metric** out) {
  return create(out, [&] {
    ensel::require(function != nullptr, "function is NULL");
    const auto score = [=](std::span<const double> blended, std::span<const double> weights) {
      return function(blended.data(), blended.size(), weights.empty() ? nullptr : weights.data(),
                      context);
    };
    return ensel::Metric(score, greater_is_better != 0, is_thread_safe != 0);
  });
}

void ensel_metric_free(ensel_metric* metric) { delete metric; }

ensel_status ensel_score_models(const ensel_predictions* predictions, const ensel_targets* targets,
                                const ensel_metric* metric, int n_threads, double* scores,
                                size_t n_scores) {
  return guarded([&] {
    const Inputs in(predictions, targets, metric);
    const auto room = room_for(in.predictions.view.n_models(), scores, n_scores, "scores");
    std::ranges::copy(score_models(in.predictions.view, in.targets, in.metric, {n_threads}),
                      room.begin());
  });
}
