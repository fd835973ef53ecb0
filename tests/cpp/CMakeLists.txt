include(find_doctest.cmake)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(ensel_tests ${test_sources})
target_include_directories(ensel_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE_DIR} ${third_party_headers})
target_include_directories(ensel_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(ensel_tests PRIVATE ensel::ensel)
add_test(NAME ensel_tests COMMAND ensel_tests)
