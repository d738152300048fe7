# libswell, shared and static. Both hold the parts of LLVM that swell reads with, and export only the C API, so that
# they work beside any other LLVM.

add_library(swell_api OBJECT api/swell.cpp)
target_link_libraries(swell_api PUBLIC swell_driver)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
add_library(swell SHARED)
target_link_libraries(swell PRIVATE swell_api)
target_include_directories(swell INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(swell PRIVATE LINKER:--version-script=${exports})
if(NOT SWELL_SANITIZE) # the sanitizers' runtime is in the program
  target_link_options(swell PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(swell PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The static library is one object, linked in advance from every archive that the compiler depends on.
set(pending swell_driver)
set(archives)
while(NOT "${pending}" STREQUAL "")
  list(POP_FRONT pending library)
  if(TARGET ${library} AND library MATCHES "^(swell_|LLVM)" AND NOT library IN_LIST archives)
    list(APPEND archives ${library})
    get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${dependencies})
  endif()
endwhile()
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
add_custom_command(
  OUTPUT swell.o
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o swell.o $<TARGET_OBJECTS:swell_api>
          --start-group ${archives} --end-group
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=swell_* swell.o
  DEPENDS swell_api $<TARGET_OBJECTS:swell_api> ${archives}
  COMMENT "Linking the static library's object"
  VERBATIM)
add_library(swell_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/swell.o)
target_include_directories(swell_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(swell_static INTERFACE stdc++ m z zstd pthread)
set_target_properties(swell_static PROPERTIES
  OUTPUT_NAME swell EXPORT_NAME static LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
