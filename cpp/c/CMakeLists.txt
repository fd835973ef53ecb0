# The C API. It has a name of its own, so that -lensel still finds the static C++ library.
file(GLOB c_sources CONFIGURE_DEPENDS *.cpp)
add_library(ensel_c SHARED ${c_sources})
add_library(ensel::c ALIAS ensel_c)
set_target_properties(ensel_c PROPERTIES EXPORT_NAME c DEFINE_SYMBOL ENSEL_C_EXPORTS)
target_compile_definitions(ensel_c PRIVATE ENSEL_VERSION="${PROJECT_VERSION}")
target_include_directories(ensel_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                           PRIVATE ../src)
target_include_directories(ensel_c SYSTEM PRIVATE ${ENSEL_JSON_INCLUDE_DIR})
target_link_libraries(ensel_c PRIVATE ensel)

# Hidden visibility alone would still export the standard library's templates.
if(APPLE)
  target_link_options(ensel_c PRIVATE LINKER:-exported_symbol,_ensel_*)
elseif(NOT WIN32)
  target_link_options(ensel_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
