cmake_minimum_required(VERSION 3.20)
project(blend LANGUAGES C)

find_package(ensel 0.2 REQUIRED)

add_executable(blend blend.c)
target_link_libraries(blend PRIVATE ensel::c)
