// Select an ensemble from three models' held-out predictions, and apply it to a new row.
#include <cstdint>
#include <ensel/ensel.hpp>
#include <iostream>
#include <string>
#include <vector>

int main() {
  const std::vector<std::string> names = {"tree", "net", "coin"};
  const std::vector<std::int32_t> labels = {0, 1, 0, 1, 1};
  const std::vector<double> held_out = {
      0.5, 0.9, 0.1, 0.6, 0.9,  // The tree's P(class 1), for each row.
      0.1, 0.5, 0.4, 0.9, 0.7,  // The net's.
      0.5, 0.5, 0.5, 0.5, 0.5,  // The coin's.
  };

  const auto library =
      ensel::Predictions::models_first(held_out.data(), names.size(), labels.size());
  const ensel::Selection selection =
      ensel::select(library, {.labels = labels}, ensel::Metric("brier"), {.steps = 5});

  const std::vector<double> weights = selection.weights();
  for (std::size_t model = 0; model < names.size(); ++model) {
    std::cout << names[model] << ": " << weights[model] << '\n';
  }

  const std::vector<double> new_row = {0.8, 0.6, 0.5};
  std::vector<double> blended(1);
  ensel::weighted_mean(ensel::Predictions::models_first(new_row.data(), names.size(), 1), weights,
                       blended);
  std::cout << "new row: " << blended[0] << '\n';
}
