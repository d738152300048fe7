# The commands.
swell_tool(swellc swell_driver)
swell_tool(swell-launch swell_driver LLVMObject)
swell_tool(swell-run swell_emulator)
target_compile_definitions(swell-run PRIVATE SWELL_VERSION="${PROJECT_VERSION}")
swell_tool(swell-check swell_check swell_driver)
swell_tool(swell-fuzz swell_check swell_driver)
target_compile_definitions(swell-fuzz PRIVATE SWELL_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
swell_tool(swell-pass swell_driver)
