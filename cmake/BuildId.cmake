# Generates build_id.inc, a hash of all that decides what code the compiler emits.

file(GLOB_RECURSE identified CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cpp *.h *.def *.txt *.py)
list(FILTER identified EXCLUDE REGEX "^src/(emulator|check)/")
list(APPEND identified cmake/Toolchain.cmake)
list(TRANSFORM identified PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE identified_paths)
set(build_id ${PROJECT_BINARY_DIR}/generated/build_id.inc)
add_custom_command(
  OUTPUT ${build_id}
  COMMAND Python3::Interpreter cmake/build_id.py ${build_id} ${LLVM_PACKAGE_VERSION} ${identified}
  DEPENDS ${PROJECT_SOURCE_DIR}/cmake/build_id.py ${identified_paths}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Hashing the compiler's sources"
  VERBATIM)
target_sources(swell_driver PRIVATE ${build_id})
