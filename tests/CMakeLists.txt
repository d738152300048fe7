find_package(GTest REQUIRED)

# Each folder under unit/ tests the component of the same name.
file(GLOB components CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(component IN LISTS components)
  file(GLOB sources CONFIGURE_DEPENDS unit/${component}/*.cpp)
  add_executable(${component}-tests ${sources})
  target_link_libraries(${component}-tests PRIVATE swell_${component} GTest::gtest_main)
  target_compile_definitions(${component}-tests PRIVATE SWELL_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
  set_target_properties(${component}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${component} COMMAND ${component}-tests)
endforeach()

configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR}/lit)
