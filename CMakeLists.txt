cmake_minimum_required(VERSION 3.20)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(ensel VERSION ${version} LANGUAGES CXX)

option(ENSEL_PYTHON "Build the Python extension" OFF)
option(ENSEL_TESTS "Build the C++ tests" OFF)
option(CMAKE_UNITY_BUILD "Compile many files as one, which takes a fraction of the time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "The most files to compile as one")
option(ENSEL_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "ensel's kernels use vector extensions: build it with GCC 12+ or Clang 16+.")
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could move wide instructions out of the kernels that guard them.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
# A fused multiply-add rounds differently, and scores must not depend on the instruction set.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow
                    $<$<BOOL:${ENSEL_WERROR}>:-Werror>)

add_subdirectory(cpp)
if(ENSEL_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
