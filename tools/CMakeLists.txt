# The commands.
swell_tool(swellc swell_driver)
if(SWELL_STATIC_COMPILER)
  target_link_options(swellc PRIVATE -static -Wno-unused-command-line-argument) # it implies -no-pie
endif()
swell_tool(swell-launch swell_driver LLVMObject)
swell_tool(swell-run swell_runtime)
add_dependencies(swell-run swell_stand_in)
target_compile_definitions(swell-run PRIVATE SWELL_VERSION="${PROJECT_VERSION}")
swell_tool(swell-check swell_check swell_driver swell_runtime)
swell_tool(swell-fuzz swell_check swell_driver swell_runtime)
target_compile_definitions(swell-fuzz PRIVATE SWELL_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
swell_tool(swell-pass swell_driver)
