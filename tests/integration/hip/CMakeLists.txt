cmake_minimum_required(VERSION 3.25)
project(two_kernels HIP)

add_executable(program scale.hip sum.hip)
