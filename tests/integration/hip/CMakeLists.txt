cmake_minimum_required(VERSION 3.25)
project(kernels HIP)

function(add_program name)
  add_executable(${name} scale.hip sum.hip)
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

add_program(default)
add_program(debug -g -fgpu-flush-denormals-to-zero)
add_program(unoptimized -O0 -g)

# Here `scale` calls into a static library.
add_library(roots STATIC roots.hip)
add_program(relocatable -DROOT_IS_ELSEWHERE)
target_compile_options(roots PUBLIC -fgpu-rdc)
target_link_options(roots PUBLIC -fgpu-rdc --hip-link -no-hip-rt) # hip-lang::device has the runtime
target_link_libraries(relocatable PRIVATE roots)
