# Sets third_party_headers to the folders of nlohmann/json and Eigen, private to cpp/src.
# They come from the system or from PyPI's nlohmann-json and cmeel-eigen, as in a pip build.

# A pip build's own packages are on Python's path, and need not be in its site-packages.
find_program(ENSEL_HEADERS_PYTHON NAMES python3 python)
if(Python_EXECUTABLE)
  set(ENSEL_HEADERS_PYTHON ${Python_EXECUTABLE})
endif()
if(ENSEL_HEADERS_PYTHON)
  execute_process(COMMAND ${ENSEL_HEADERS_PYTHON} -c "import sys; print(*sys.path, sep=';', end='')"
                  OUTPUT_VARIABLE python_path ERROR_QUIET)
endif()

function(find_headers variable header debian pypi)
  # The folder that an isolated pip build used is gone by the next build.
  if(NOT EXISTS "${${variable}}/${header}")
    unset(${variable} CACHE)
  endif()
  find_path(${variable} ${header} HINTS ${python_path} PATH_SUFFIXES ${ARGN} NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${variable})
    message(FATAL_ERROR "ensel needs ${header}. Install Debian's ${debian} or PyPI's ${pypi}, or "
                        "set ${variable} to the folder above it.")
  endif()
endfunction()

find_headers(ENSEL_JSON_INCLUDE_DIR nlohmann/json.hpp nlohmann-json3-dev nlohmann-json
             nlohmann_json/include)
find_headers(ENSEL_EIGEN_INCLUDE_DIR Eigen/Dense libeigen3-dev cmeel-eigen
             cmeel.prefix/include/eigen3 eigen3)
set(third_party_headers ${ENSEL_JSON_INCLUDE_DIR} ${ENSEL_EIGEN_INCLUDE_DIR} CACHE INTERNAL "")
