// The choice of instruction set.
//
// Each *_kernels.cpp file is compiled once for each level and exports one table of function
// pointers, `compiled<Table, Level>()`. Everything else in those files has internal linkage
// and the tables are constants, so no wide instruction runs unless its table is chosen.
#pragma once

namespace ensel::simd {

enum class Level { baseline, avx2, avx512 };

/// `ENSEL_SIMD` if it is set, otherwise the widest that the CPU has. Fixed at the first call.
Level level();
const char* name(Level level);

template <class Table, Level>
const Table& compiled();

/// The kernels of one table, at the level in use.
template <class Table>
const Table& kernels() {
#ifdef __x86_64__
  if (level() == Level::avx2) return compiled<Table, Level::avx2>();
  if (level() == Level::avx512) return compiled<Table, Level::avx512>();
#endif
  return compiled<Table, Level::baseline>();
}

}  // namespace ensel::simd
