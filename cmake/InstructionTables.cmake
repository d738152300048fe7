# Generates target/opcodes.h and the instruction data from src/target/tables.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(tables_folder ${PROJECT_SOURCE_DIR}/src/target/tables)
set(generated_folder ${PROJECT_BINARY_DIR}/generated)
set(generated_files ${generated_folder}/target/opcodes.h ${generated_folder}/target/table_data.inc)
file(GLOB tables CONFIGURE_DEPENDS ${tables_folder}/*.txt)
add_custom_command(
  OUTPUT ${generated_files}
  COMMAND Python3::Interpreter ${tables_folder}/generate.py ${generated_folder}/target ${tables}
  DEPENDS ${tables_folder}/generate.py ${tables}
  COMMENT "Generating the instruction tables")
target_sources(swell_target PRIVATE ${generated_files})
target_include_directories(swell_target PUBLIC ${generated_folder})
