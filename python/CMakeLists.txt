# The wheel's extension module and commands. scikit-build-core drives this; see pyproject.toml.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_STATIC NOMINSIZE native.cpp)
target_link_libraries(_native PRIVATE swell_driver swell_emulator)
# Triton brings another LLVM into the process.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_custom_target(swell_python DEPENDS _native swell_stand_in ${swell_commands})
install(TARGETS _native DESTINATION swell)
install(TARGETS ${swell_commands} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES swell_triton.pth DESTINATION .)
