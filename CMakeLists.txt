cmake_minimum_required(VERSION 3.25)
file(STRINGS src/support/version.h version REGEX "version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(swell VERSION ${version} DESCRIPTION "A fast compiler back end for AMD GPUs" LANGUAGES C CXX)

option(SWELL_BUILD_TESTS "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Components.cmake)

add_subdirectory(src)
add_subdirectory(tools)
if(SWELL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
