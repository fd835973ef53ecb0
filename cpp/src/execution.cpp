#include "ensel/execution.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "simd/level.hpp"

namespace ensel {
namespace {

int usable_cpus() {
  int cpus = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpus = CPU_COUNT(&allowed);
  }
  // A container's quota reads "quota period", or "max period" when it has none.
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  if (double quota = 0, period = 0; limit >> quota >> period && period > 0) {
    cpus = static_cast<int>(std::min<double>(cpus, std::ceil(quota / period)));
  }
#endif
  return std::max(cpus, 1);
}

}  // namespace

int default_threads() {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long cap = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  const int cpus = usable_cpus();
  return cap > 0 && cap < cpus ? static_cast<int>(cap) : cpus;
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
