# Both are compiled as strict C99, which also checks the header.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_executable(ensel_c_tests test_statuses.c)
add_executable(ensel_c_example ${PROJECT_SOURCE_DIR}/examples/c/blend.c)
foreach(program ensel_c_tests ensel_c_example)
  target_compile_options(${program} PRIVATE -Wpedantic)
  target_link_libraries(${program} PRIVATE ensel::c)
  # The sanitizers' runtime for C++ must be in the program.
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX UNITY_BUILD OFF)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
