// What the writer and the reader of a saved file agree on. docs/saving.md describes the format.
#pragma once

#include <array>
#include <string_view>

#include "ensel/ensemble.hpp"
#include "ensel/metric.hpp"
#include "ensemble/json_text.hpp"
#include "ensemble/sha256.hpp"

namespace ensel::saving {

inline constexpr std::string_view kFormat = "ensel.Ensemble";
inline constexpr size_t kNewestVersion = 1;

/// The fields that the checksum covers, in the order of a file's lines.
inline constexpr auto kContents = std::to_array<std::string_view>(
    {"metric", "score", "threshold", "stopped_early", "settings", "classes", "layout", "order",
     "trajectory", "parts", "output"});

/// In the order of calibration::Map's alternatives.
inline constexpr auto kMapKinds =
    std::to_array<std::string_view>({"sigmoid", "curve", "beta", "softmax", "venn_abers"});

/// Of the values and not the bytes, so that line ends and indentation are free to change.
inline std::string checksum(const Json& contents) { return sha256(spell(contents, false)); }

}  // namespace ensel::saving
