find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# swell_component(FOLDER USES FOLDER... LIBRARIES LIBRARY...) makes the library swell_FOLDER from the sources in that
# folder. To use a subfolder, such as target/encoding, is to link its component and see none of the rest.
function(swell_component folder)
  cmake_parse_arguments(PARSE_ARGV 1 component "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(swell_${folder} STATIC ${sources})
  target_include_directories(swell_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM component_USES REPLACE "^([a-z]+).*" "swell_\\1" OUTPUT_VARIABLE components)
  target_link_libraries(swell_${folder} PUBLIC ${components} ${component_LIBRARIES})
  if(folder STREQUAL "support")
    target_precompile_headers(swell_support PRIVATE ${swell_precompiled_headers})
    if(DEFINED ENV{CCACHE_PCH_EXTSUM})
      # The compiled header names its own folder, so ccache hashes this in its place.
      file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/swell_support.dir/cmake_pch.hxx.pch.sum
           "${LLVM_PACKAGE_VERSION} ${swell_precompiled_headers}")
    endif()
  else()
    target_precompile_headers(swell_${folder} REUSE_FROM swell_support)
  endif()
  list(JOIN component_USES "," uses)
  set_property(GLOBAL APPEND PROPERTY swell_layers ${folder}=${uses})
endfunction()

# swell_check_layers() fails the build where a source includes a folder that its component does not use.
function(swell_check_layers)
  get_property(layers GLOBAL PROPERTY swell_layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  set(checker ${PROJECT_SOURCE_DIR}/cmake/check_layers.py)
  add_custom_command(
    OUTPUT layers.checked
    COMMAND Python3::Interpreter ${checker} ${CMAKE_CURRENT_SOURCE_DIR} ${layers}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${checker} ${sources}
    COMMENT "Checking which folder includes which"
    VERBATIM)
  add_custom_target(layers ALL DEPENDS layers.checked)
endfunction()

# swell_tool(NAME DEPENDENCY...) makes the command NAME from the sources in the folder of that name.
function(swell_tool name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # Loading and relocating would take longer than compiling a small kernel.
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc -no-pie)
endfunction()
