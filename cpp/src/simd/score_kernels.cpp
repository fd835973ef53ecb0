#include "simd/logarithm.hpp"
