cmake_minimum_required(VERSION 3.25)
project(threads C)

find_package(swell REQUIRED)
find_package(Threads REQUIRED)
foreach(program threads damage)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE ${LIBRARY} Threads::Threads)
endforeach()
