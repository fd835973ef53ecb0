#pragma once

#include <functional>
#include <string>

namespace ensel {

class ThreadTeam;

/// How one call may use the machine. No result depends on it.
struct Execution {
  /// The most threads to use, the caller's included. 0 means `default_threads()`.
  int n_threads = 0;
  /// Called on the calling thread about every 50 ms. Throw from it to abandon the call.
  std::function<void()> poll = {};
  /// For the library's own use: a call within a call runs on the outer one's threads.
  ThreadTeam* lender = nullptr;
};

/// The CPUs that this process may use, capped by `OMP_NUM_THREADS`.
int default_threads();

struct BuildInfo {
  std::string version;
  std::string compiler;
  std::string simd;  ///< The instruction set in use: "baseline", "avx2" or "avx512".
  int threads;
};

BuildInfo build_info();

}  // namespace ensel
