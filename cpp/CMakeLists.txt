find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/calibration/*.cpp src/metrics/*.cpp
     src/selection/*.cpp src/selection/screens/*.cpp)
add_library(ensel STATIC ${sources} src/simd/level.cpp)
add_library(ensel::ensel ALIAS ensel)
target_compile_features(ensel PUBLIC cxx_std_20)
target_compile_definitions(ensel PRIVATE ENSEL_VERSION="${PROJECT_VERSION}")
target_include_directories(ensel PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE src)
target_link_libraries(ensel PUBLIC Threads::Threads)

# The kernels are compiled once for each instruction set; simd/level.cpp chooses at run time.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/simd/*_kernels.cpp)
function(add_kernels level)
  add_library(ensel_${level} OBJECT ${kernel_sources})
  target_include_directories(ensel_${level} PRIVATE src)
  target_compile_definitions(ensel_${level} PRIVATE ENSEL_LEVEL=${level})
  target_compile_options(ensel_${level} PRIVATE ${ARGN})
  target_sources(ensel PRIVATE $<TARGET_OBJECTS:ensel_${level}>)
endfunction()

add_kernels(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" ENSEL_TARGET_IS_X86_64)
if(ENSEL_TARGET_IS_X86_64)
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ensel)
write_basic_package_version_file(ensel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS ensel EXPORT ensel-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ensel TYPE INCLUDE)
install(EXPORT ensel-targets NAMESPACE ensel:: DESTINATION ${package_dir})
install(FILES ensel-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/ensel-config-version.cmake
        DESTINATION ${package_dir})

if(ENSEL_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core MODULE ${binding_sources})
  target_link_libraries(_core PRIVATE ensel)
  # In a wheel, the prefix is the Python package's folder.
  install(TARGETS _core LIBRARY DESTINATION .)
endif()
