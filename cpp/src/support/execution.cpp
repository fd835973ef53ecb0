#include "ensel/execution.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "simd/level.hpp"
#include "support/cpu_quota.hpp"

namespace ensel {
namespace {

int allowed_cpus() {
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

int usable_cpus() {
  static const std::optional<int> quota =
      cpu_quota("");  // Reading it takes as long as a small call.
  return std::max(std::min(allowed_cpus(), quota.value_or(INT_MAX)), 1);
}

}  // namespace

int default_threads() {
  int cpus = usable_cpus();
  for (const char* variable : {"OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"}) {
    const char* setting = std::getenv(variable);
    const long cap = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    if (cap > 0 && cap < cpus) cpus = static_cast<int>(cap);
  }
  return cpus;
}

BuildInfo build_info() {
#ifdef __clang__
  const char* compiler = "Clang " __clang_version__;
#else
  const char* compiler = "GCC " __VERSION__;
#endif
  return {ENSEL_VERSION, compiler, simd::name(simd::level()), default_threads()};
}

}  // namespace ensel
