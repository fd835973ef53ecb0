add_executable(ensel_fuzz_loader fuzz_loader.cpp)
target_link_libraries(ensel_fuzz_loader PRIVATE ensel::ensel)
target_link_options(ensel_fuzz_loader PRIVATE -fsanitize=fuzzer)
