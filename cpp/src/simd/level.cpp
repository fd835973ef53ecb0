#include "simd/level.hpp"

#include <cstdlib>
#include <string_view>

#include "require.hpp"

namespace ensel::simd {
namespace {

bool supported(Level level) {
#ifdef __x86_64__
  if (level == Level::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (level == Level::avx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  }
#endif
  return level == Level::baseline;
}

Level choose() {
  const char* setting = std::getenv("ENSEL_SIMD");
  const std::string_view wanted = setting != nullptr ? setting : "";
  for (const Level level : {Level::avx512, Level::avx2, Level::baseline}) {
    if (wanted.empty() && supported(level)) return level;
    if (wanted != name(level)) continue;
    require(supported(level), "ENSEL_SIMD is ", wanted, ", which this CPU lacks; unset it");
    return level;
  }
  refuse("ENSEL_SIMD must be baseline, avx2 or avx512; got '", wanted, "'");
}

}  // namespace

Level level() {
  static const Level chosen = choose();
  return chosen;
}

const char* name(Level level) {
  return level == Level::avx512 ? "avx512" : level == Level::avx2 ? "avx2" : "baseline";
}

}  // namespace ensel::simd
