# Generates target/encoding/opcodes.h and the instruction data from src/target/encoding/tables.

set(tables_folder ${PROJECT_SOURCE_DIR}/src/target/encoding/tables)
set(generated_folder ${PROJECT_BINARY_DIR}/generated)
set(generated_files opcodes.h table_data.inc feature_data.inc)
list(TRANSFORM generated_files PREPEND ${generated_folder}/target/encoding/)
set(feature_table ${PROJECT_SOURCE_DIR}/src/target/isa/llvm_features.txt)
file(GLOB tables CONFIGURE_DEPENDS ${tables_folder}/*.txt)
add_custom_command(
  OUTPUT ${generated_files}
  COMMAND Python3::Interpreter ${tables_folder}/generate.py ${generated_folder}/target/encoding ${feature_table} ${tables}
  DEPENDS ${tables_folder}/generate.py ${feature_table} ${tables}
  COMMENT "Generating the instruction tables")
target_sources(swell_target PRIVATE ${generated_files})
target_include_directories(swell_target PUBLIC ${generated_folder})
