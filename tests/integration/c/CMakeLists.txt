cmake_minimum_required(VERSION 3.25)
project(threads C)

find_package(swell REQUIRED)
find_package(Threads REQUIRED)
add_executable(threads threads.c)
target_link_libraries(threads PRIVATE ${LIBRARY} Threads::Threads)
