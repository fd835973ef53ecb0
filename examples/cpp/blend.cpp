// Fit an ensemble to three models' held-out predictions, apply it to a new row, and save it.
// Python's ensel.load reads the same file.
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
  ensel::Ensemble ensemble =
      ensel::auto_select(library, {.labels = labels}, ensel::Metric("brier"));
  ensemble.set_names(names);
  for (const std::size_t model : ensemble.members()) {
    std::cout << names[model] << ": " << ensemble.weights()[model] << '\n';
  }

  const std::vector<double> new_row = {0.8, 0.6, 0.5};
  std::vector<double> blended(1);
  ensemble.predict(ensel::Predictions::models_first(new_row.data(), names.size(), 1), blended);
  std::cout << "new row: " << blended[0] << '\n';

  ensemble.save("ensemble.json");
}
