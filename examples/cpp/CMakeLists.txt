cmake_minimum_required(VERSION 3.20)
project(blend LANGUAGES CXX)

find_package(ensel 0.1 REQUIRED)

add_executable(blend blend.cpp)
target_link_libraries(blend PRIVATE ensel::ensel)
