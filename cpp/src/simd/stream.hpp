#pragma once

namespace ensel::simd {

/// A block of one model's values, and the block to be read after it. The hardware cannot guess
/// that jump, so a kernel fetches the next block as it works through this one.
struct Stream {
  const float* values;
  const float* next;
};

}  // namespace ensel::simd
